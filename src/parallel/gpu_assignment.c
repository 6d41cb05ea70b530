#include "parallel/gpu_assignment.h"

#include <hwloc/glibc-sched.h>
#include <string.h>

cpu_set_t gpu_cpus_around(hwloc_topology_t machine, const rank_view *rank, int gpu, cpu_level level)
{
    cpu_set_t around;
    memset(&around, 0xff, sizeof around);
    if (level == LEVEL_NODE || gpu >= rank->gpu_count || CPU_COUNT(&rank->gpus[gpu].near) == 0) {
        return around;
    }
    around = rank->gpus[gpu].near;
    hwloc_obj_t socket = NULL;
    while (machine && level == LEVEL_SOCKET &&
           (socket = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PACKAGE, socket))) {
        cpu_set_t cpus;
        hwloc_cpuset_to_glibc_sched_affinity(machine, socket->cpuset, &cpus, sizeof cpus);
        cpu_set_t both;
        CPU_AND(&both, &cpus, &around);
        if (CPU_COUNT(&both) > 0) {
            CPU_OR(&around, &around, &cpus);
        }
    }
    return around;
}

typedef struct {
    cpu_level to[MAX_GPU_IDS];
    bool differ;
} distances;

static distances distances_of(hwloc_topology_t machine, const rank_view *rank)
{
    distances found = {0};
    for (int gpu = 0; gpu < rank->gpu_count; gpu++) {
        for (; found.to[gpu] < LEVEL_NODE; found.to[gpu]++) {
            cpu_set_t around = gpu_cpus_around(machine, rank, gpu, found.to[gpu]);
            CPU_AND(&around, &around, &rank->allowed);
            if (CPU_COUNT(&around) > 0) {
                break;
            }
        }
        found.differ |= found.to[gpu] != found.to[0];
    }
    return found;
}

static int in_turn(int rank, int ranks, int gpus)
{
    return ranks <= gpus ? rank : rank * gpus / ranks;
}

static int named_gpu(const run_options *options, int rank, int ranks)
{
    return options->gpus[in_turn(rank, ranks, options->gpu_count)];
}

int gpu_assign_early(hwloc_topology_t machine, const rank_view *own, int rank, int ranks,
                     const run_options *options)
{
    return options->gpu_count                  ? named_gpu(options, rank, ranks)
           : distances_of(machine, own).differ ? -1
                                               : in_turn(rank, ranks, own->gpu_count);
}

static bool see_the_same(const rank_view *a, const rank_view *b)
{
    bool same = a->gpu_count == b->gpu_count;
    for (int gpu = 0; gpu < a->gpu_count && same; gpu++) {
        same = strcmp(a->gpus[gpu].name, b->gpus[gpu].name) == 0;
    }
    return same;
}

typedef struct {
    int rank;
    int gpu; /* negative until it has one */
    distances far;
} gpu_user;

/* No GPU gets another rank before all have as many. Within that rule the nearest pairs go first. */
static void match_nearest(gpu_user *waiting, int count, int gpus, int *users)
{
    for (int most = 1; gpus > 0 && (most - 1) * gpus < count; most++) {
        for (cpu_level level = LEVEL_NUMA; level <= LEVEL_NODE; level++) {
            for (gpu_user *c = waiting; c < waiting + count; c++) {
                for (int gpu = 0; gpu < gpus && c->gpu < 0; gpu++) {
                    if (users[gpu] < most && c->far.to[gpu] <= level) {
                        c->gpu = gpu;
                        users[gpu]++;
                    }
                }
            }
        }
    }
}

/* Among the ranks that see the same GPUs as `first`, which is the lowest of them. */
static void assign_gpus(hwloc_topology_t machine, const node_view *node, int first, int *gpu_of,
                        arena *pool)
{
    const int gpus = node->ranks[first].gpu_count;
    gpu_user *waiting = ARENA_NEW(pool, gpu_user, node->count);
    int count = 0;
    for (int rank = first; rank < node->count; rank++) {
        if (see_the_same(&node->ranks[first], &node->ranks[rank])) {
            waiting[count++] = (gpu_user){rank, -1, distances_of(machine, &node->ranks[rank])};
        }
    }
    int users[MAX_GPU_IDS] = {0};
    for (int i = 0; i < count; i++) {
        const rank_view *rank = &node->ranks[waiting[i].rank];
        if (rank->has_gpu || !waiting[i].far.differ) {
            waiting[i].gpu = rank->has_gpu ? rank->gpu : in_turn(i, count, gpus);
            users[int_min(waiting[i].gpu, MAX_GPU_IDS - 1)]++;
        }
    }
    match_nearest(waiting, count, gpus, users);
    for (int i = 0; i < count; i++) {
        gpu_of[waiting[i].rank] = waiting[i].gpu;
    }
}

int *gpu_assign(hwloc_topology_t machine, const node_view *node, const run_options *options,
                arena *pool)
{
    int *gpu_of = ARENA_NEW(pool, int, node->count);
    for (int rank = 0; rank < node->count; rank++) {
        const rank_view *view = &node->ranks[rank];
        gpu_of[rank] = !options->gpu_count ? -1
                       : view->has_gpu     ? view->gpu
                                           : named_gpu(options, rank, node->count);
    }
    for (int rank = 0; rank < node->count; rank++) {
        if (gpu_of[rank] < 0) {
            assign_gpus(machine, node, rank, gpu_of, pool);
        }
    }
    return gpu_of;
}

static bool is_in_use(const node_view *node, const int *gpu_of, const gpu_view *gpu)
{
    for (int rank = 0; rank < node->count; rank++) {
        const rank_view *view = &node->ranks[rank];
        if (gpu_of[rank] < view->gpu_count &&
            strcmp(view->gpus[gpu_of[rank]].name, gpu->name) == 0) {
            return true;
        }
    }
    return false;
}

int gpu_count_idle(const node_view *node, const int *gpu_of, int rank)
{
    int idle = 0;
    for (int gpu = 0; gpu < node->ranks[rank].gpu_count; gpu++) {
        idle += !is_in_use(node, gpu_of, &node->ranks[rank].gpus[gpu]);
    }
    return idle;
}

int gpu_count_for_rank(const node_view *node, const run_options *options)
{
    const rank_view *own = &node->ranks[node->own];
    const int gpus = options->gpu_count ? options->gpu_count : own->gpu_count;
    int sharers = 1;
    int turn = 0;
    for (int rank = 0; rank < node->count; rank++) {
        const bool shares = options->gpu_count || see_the_same(own, &node->ranks[rank]);
        sharers += shares && rank != node->own;
        turn += shares && rank < node->own;
    }
    return int_max(gpus * (turn + 1) / sharers - gpus * turn / sharers, 1);
}

node_view node_view_divide(const node_view *node, const int *counts, arena *pool)
{
    node_view parts = {0};
    for (int rank = 0; rank < node->count; rank++) {
        parts.own += rank < node->own ? counts[rank] : 0;
        parts.count += counts[rank];
    }
    rank_view *views = ARENA_NEW(pool, rank_view, parts.count);
    parts.ranks = views;
    for (int rank = 0; rank < node->count; rank++) {
        for (int i = 0; i < counts[rank]; i++, views++) {
            *views = node->ranks[rank];
            views->has_gpu = false;
        }
    }
    return parts;
}
