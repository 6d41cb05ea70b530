#include "run/placement.h"

#include "base/memory.h"

#include <hwloc/glibc-sched.h>
#include <string.h>

/* ---- Lists of CPUs ---- */

typedef enum { LEVEL_CORE, LEVEL_NUMA, LEVEL_SOCKET, LEVEL_NODE } level;

typedef struct {
    int number;
    int within[LEVEL_NODE]; /* equal for the CPUs of one core, NUMA node or socket */
} cpu;

/* In the topology's order, in which each core, NUMA node and socket is a run of neighbours. */
typedef struct {
    const cpu *at;
    int count;
} cpu_list;

static bool has_cpu(const cpu_set_t *set, int number)
{
    return CPU_ISSET((size_t)number, set);
}

static bool overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

static int first_cpu_of(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_obj_t pu, int none)
{
    const struct hwloc_obj *parent = hwloc_get_ancestor_obj_by_type(topology, type, pu);
    return parent ? hwloc_bitmap_first(parent->cpuset) : none;
}

static cpu_list list_cpus(hwloc_topology_t topology, const cpu_set_t *set, arena *pool)
{
    cpu *cpus = ARENA_NEW(pool, cpu, CPU_COUNT(set));
    int count = 0;
    cpu_set_t left = *set;
    hwloc_obj_t pu = NULL;
    while (topology && (pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu))) {
        const int number = (int)pu->os_index;
        if (has_cpu(&left, number)) {
            CPU_CLR((size_t)number, &left);
            cpus[count++] = (cpu){number,
                                  {first_cpu_of(topology, HWLOC_OBJ_CORE, pu, number),
                                   hwloc_bitmap_first(pu->nodeset),
                                   first_cpu_of(topology, HWLOC_OBJ_PACKAGE, pu, -1)}};
        }
    }
    for (int number = 0; number < CPU_SETSIZE; number++) {
        if (has_cpu(&left, number)) {
            cpus[count++] = (cpu){number, {number, -1, -1}};
        }
    }
    return (cpu_list){cpus, count};
}

static cpu_set_t set_of(cpu_list list)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int i = 0; i < list.count; i++) {
        CPU_SET((size_t)list.at[i].number, &set);
    }
    return set;
}

static bool starts_part(cpu_list list, int i, level of)
{
    bool starts = i == 0;
    for (int above = (int)of; above < LEVEL_NODE && !starts; above++) {
        starts = list.at[i].within[above] != list.at[i - 1].within[above];
    }
    return starts;
}

static int count_parts(cpu_list list, level of)
{
    int parts = 0;
    for (int i = 0; i < list.count; i++) {
        parts += starts_part(list, i, of);
    }
    return parts;
}

/* The list's cores, NUMA nodes or sockets from `first` to before `end`. */
static cpu_list take_parts(cpu_list list, level of, int first, int end)
{
    cpu_list taken = {list.at, 0};
    for (int i = 0, part = -1; i < list.count; i++) {
        part += starts_part(list, i, of);
        taken.at += part < first;
        taken.count += part >= first && part < end;
    }
    return taken;
}

/* ---- GPUs ---- */

/* The CPUs beside a GPU, those of their sockets, or all. Any of them may be beside an unknown GPU.
 */
static cpu_set_t cpus_around(hwloc_topology_t topology, const rank_view *rank, int gpu, level reach)
{
    cpu_set_t around;
    memset(&around, 0xff, sizeof around);
    if (reach == LEVEL_NODE || gpu >= rank->gpu_count || CPU_COUNT(&rank->gpus[gpu].near) == 0) {
        return around;
    }
    around = rank->gpus[gpu].near;
    hwloc_obj_t socket = NULL;
    while (topology && reach == LEVEL_SOCKET &&
           (socket = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, socket))) {
        cpu_set_t cpus;
        hwloc_cpuset_to_glibc_sched_affinity(topology, socket->cpuset, &cpus, sizeof cpus);
        if (overlap(&cpus, &around)) {
            CPU_OR(&around, &around, &cpus);
        }
    }
    return around;
}

typedef struct {
    level to[MAX_GPU_IDS];
    bool differ;
} distances;

static distances distances_of(hwloc_topology_t topology, const rank_view *rank)
{
    distances found = {0};
    for (int gpu = 0; gpu < rank->gpu_count; gpu++) {
        found.to[gpu] = LEVEL_NODE;
        for (level reach = LEVEL_SOCKET; reach >= LEVEL_NUMA; reach--) {
            const cpu_set_t around = cpus_around(topology, rank, gpu, reach);
            found.to[gpu] = overlap(&around, &rank->allowed) ? reach : found.to[gpu];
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

int placement_early_gpu(hwloc_topology_t topology, const rank_view *own, int rank, int ranks,
                        const run_options *options)
{
    return options->gpu_count                   ? named_gpu(options, rank, ranks)
           : distances_of(topology, own).differ ? -1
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
} claimant;

/* No GPU gets another rank before all have as many. Within that rule the nearest pairs go first. */
static void match_nearest(claimant *claimants, int count, int gpus, int *users)
{
    for (int most = 1; gpus > 0 && (most - 1) * gpus < count; most++) {
        for (level reach = LEVEL_NUMA; reach <= LEVEL_NODE; reach++) {
            for (claimant *c = claimants; c < claimants + count; c++) {
                for (int gpu = 0; gpu < gpus && c->gpu < 0; gpu++) {
                    if (users[gpu] < most && c->far.to[gpu] <= reach) {
                        c->gpu = gpu;
                        users[gpu]++;
                    }
                }
            }
        }
    }
}

/* Among the ranks that see the same GPUs as `first`, which is the lowest of them. */
static void deal_gpus(hwloc_topology_t topology, const node_view *node, int first, int *gpu_of,
                      arena *pool)
{
    const int gpus = node->ranks[first].gpu_count;
    claimant *claimants = ARENA_NEW(pool, claimant, node->count);
    int count = 0;
    for (int rank = first; rank < node->count; rank++) {
        if (see_the_same(&node->ranks[first], &node->ranks[rank])) {
            claimants[count++] = (claimant){rank, -1, distances_of(topology, &node->ranks[rank])};
        }
    }
    int users[MAX_GPU_IDS] = {0};
    for (int i = 0; i < count; i++) {
        const rank_view *rank = &node->ranks[claimants[i].rank];
        if (rank->has_gpu || !claimants[i].far.differ) {
            claimants[i].gpu = rank->has_gpu ? rank->gpu : in_turn(i, count, gpus);
            users[int_min(claimants[i].gpu, MAX_GPU_IDS - 1)]++;
        }
    }
    match_nearest(claimants, count, gpus, users);
    for (int i = 0; i < count; i++) {
        gpu_of[claimants[i].rank] = claimants[i].gpu;
    }
}

static int *choose_gpus(hwloc_topology_t topology, const node_view *node,
                        const run_options *options, arena *pool)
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
            deal_gpus(topology, node, rank, gpu_of, pool);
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

static bool all_are_in_use(const node_view *node, const int *gpu_of)
{
    bool all = true;
    for (int rank = 0; rank < node->count; rank++) {
        for (int gpu = 0; gpu < node->ranks[rank].gpu_count && all; gpu++) {
            all = is_in_use(node, gpu_of, &node->ranks[rank].gpus[gpu]);
        }
    }
    return all;
}

/* ---- Cores ---- */

typedef struct {
    hwloc_topology_t topology;
    const node_view *node;
    const placement_request *request;
    cpu_set_t allowed; /* to any rank */
    cpu_list cpus;     /* the same */
    arena pool;
} problem;

/* A run that leaves some of the node free is not pinned unasked, since others may use the rest. */
static bool may_bind(const problem *p, bool fills_node)
{
    bool bound_already = p->request->openmp_binds;
    for (int rank = 0; rank < p->node->count; rank++) {
        bound_already |= !CPU_EQUAL(&p->node->ranks[rank].allowed, &p->allowed);
    }
    const pin_choice pin = p->request->options->pin;
    return !bound_already && (pin == PIN_ON || (pin == PIN_AUTO && fills_node));
}

/* Ranks with the same CPUs `around` them each get a core for every thread that can be busy, and an
 * equal part of the rest. Empty if there are too few, or if others are in the way. */
static cpu_list share_around(problem *p, const cpu_set_t *around, int rank)
{
    int fellows = 0;
    int needed = 0;
    int turn = 0;
    int first = 0;
    int end = 0;
    for (int other = 0; other < p->node->count; other++) {
        if (CPU_EQUAL(&around[other], &around[rank])) {
            const int need = 1 + p->request->has_progress + p->node->ranks[other].writes;
            fellows++;
            needed += need;
            turn += other < rank;
            first += other < rank ? need : 0;
            end += other <= rank ? need : 0;
        } else if (overlap(&around[other], &around[rank])) {
            return (cpu_list){0};
        }
    }
    const cpu_list cpus = list_cpus(p->topology, &around[rank], &p->pool);
    const int rest = count_parts(cpus, LEVEL_CORE) - needed;
    return rest < 0 || fellows == 0 ? (cpu_list){0}
                                    : take_parts(cpus, LEVEL_CORE, first + rest * turn / fellows,
                                                 end + rest * (turn + 1) / fellows);
}

/* Empty unless there is a share for every rank. */
static cpu_list share_near_gpu(problem *p, const int *gpu_of, level reach)
{
    const node_view *node = p->node;
    cpu_set_t *around = ARENA_NEW(&p->pool, cpu_set_t, node->count);
    for (int rank = 0; rank < node->count; rank++) {
        around[rank] = cpus_around(p->topology, &node->ranks[rank], gpu_of[rank], reach);
        CPU_AND(&around[rank], &around[rank], &p->allowed);
    }
    for (int rank = 0; rank < node->count; rank++) {
        if (share_around(p, around, rank).count == 0) {
            return (cpu_list){0};
        }
    }
    return share_around(p, around, node->own);
}

static void place_on_gpu(problem *p, rank_place *place)
{
    const int *gpu_of = choose_gpus(p->topology, p->node, p->request->options, &p->pool);
    place->gpu = gpu_of[p->node->own];
    place->threads = 1;
    const int asked = p->request->threads;
    const bool takes_all_cpus = asked == 0 || (int64_t)asked * p->node->count >= p->cpus.count;
    if (!may_bind(p, takes_all_cpus && all_are_in_use(p->node, gpu_of))) {
        return;
    }
    for (level reach = LEVEL_NUMA; reach <= LEVEL_NODE && place->binds != BIND_RANK; reach++) {
        const cpu_list share = share_near_gpu(p, gpu_of, reach);
        if (share.count > 0) {
            place->binds = BIND_RANK;
            place->share = place->helpers = set_of(share);
        }
    }
}

/* How many ranks each NUMA node or socket gets, so that the smallest share is largest. */
static int *apportion(problem *p, level of, int parts)
{
    int *cores = ARENA_NEW(&p->pool, int, parts);
    int *ranks = ARENA_NEW(&p->pool, int, parts);
    for (int part = 0; part < parts; part++) {
        cores[part] = count_parts(take_parts(p->cpus, of, part, part + 1), LEVEL_CORE);
    }
    for (int rank = 0; rank < p->node->count; rank++) {
        int best = 0;
        for (int part = 1; part < parts; part++) {
            best = cores[part] * (ranks[best] + 1) > cores[best] * (ranks[part] + 1) ? part : best;
        }
        ranks[best]++;
    }
    return ranks;
}

/* Whole cores of one NUMA node or socket. Empty unless every rank gets that many cores and CPUs. */
static cpu_list share_within(problem *p, level of, int least_cores, int least_cpus)
{
    const int parts = count_parts(p->cpus, of);
    const int *ranks = apportion(p, of, parts);
    cpu_list own = {0};
    for (int part = 0, rank = 0; part < parts; part++) {
        const cpu_list cpus = take_parts(p->cpus, of, part, part + 1);
        const int cores = count_parts(cpus, LEVEL_CORE);
        for (int turn = 0; turn < ranks[part]; turn++, rank++) {
            const int first = cores * turn / ranks[part];
            const int end = cores * (turn + 1) / ranks[part];
            const cpu_list share = take_parts(cpus, LEVEL_CORE, first, end);
            if (end - first < least_cores || share.count < least_cpus) {
                return (cpu_list){0};
            }
            own = rank == p->node->own ? share : own;
        }
    }
    return own;
}

/* At least `threads + spare` CPUs, of which the node has enough. A rank rather spans two sockets
 * than puts two threads on a core, and ranks split a core only if nothing else fits. */
static cpu_list share_for_threads(problem *p, int threads, int spare)
{
    const int ranks = p->node->count;
    const int cores = int_min(threads + (spare > 0), count_parts(p->cpus, LEVEL_CORE) / ranks);
    for (level of = LEVEL_NUMA; of <= LEVEL_NODE; of++) {
        const cpu_list share = share_within(p, of, cores, threads + spare);
        if (share.count > 0) {
            return share;
        }
    }
    const int first = p->cpus.count * p->node->own / ranks;
    const int end = p->cpus.count * (p->node->own + 1) / ranks;
    return (cpu_list){p->cpus.at + first, end - first};
}

/* Every core gets a thread before any gets another. Threads with neighbouring numbers, which work
 * on neighbouring atoms, are neighbours here too. */
static cpu_set_t seat_threads(cpu_list cpus, rank_place *place)
{
    cpu_set_t taken;
    CPU_ZERO(&taken);
    for (int round = 0, seated = 0; seated < place->threads; round++) {
        for (int i = 0, sibling = 0; i < cpus.count && seated < place->threads; i++) {
            sibling = starts_part(cpus, i, LEVEL_CORE) ? 0 : sibling + 1;
            if (sibling == round) {
                CPU_SET((size_t)cpus.at[i].number, &taken);
                seated++;
            }
        }
    }
    for (int i = 0, thread = 0; i < cpus.count; i++) {
        if (has_cpu(&taken, cpus.at[i].number)) {
            place->thread_cpu[thread++] = (short)cpus.at[i].number;
        }
    }
    return taken;
}

/* The share's idle cores, or else its idle CPUs, or else wherever the scheduler finds time. */
static cpu_set_t room_for_helpers(const problem *p, cpu_list share, const cpu_set_t *taken)
{
    const int cores = count_parts(share, LEVEL_CORE);
    cpu_set_t idle;
    CPU_ZERO(&idle);
    for (int core = 0; core < cores; core++) {
        const cpu_set_t cpus = set_of(take_parts(share, LEVEL_CORE, core, core + 1));
        if (!overlap(&cpus, taken)) {
            CPU_OR(&idle, &idle, &cpus);
        }
    }
    if (CPU_COUNT(&idle) == 0) {
        idle = set_of(share);
        CPU_XOR(&idle, &idle, taken);
    }
    return CPU_COUNT(&idle) > 0 ? idle : p->allowed;
}

static void place_on_cpu(problem *p, rank_place *place)
{
    const int ranks = p->node->count;
    const int cpus = int_clamp(p->cpus.count / ranks, 1, int_max(CPU_COUNT(&place->share), 1));
    const int core_width = take_parts(p->cpus, LEVEL_CORE, 0, 1).count;
    const int for_progress = p->request->has_progress ? core_width : 0;
    place->threads = p->request->threads ? p->request->threads : int_max(cpus - for_progress, 1);
    if (place->threads > p->cpus.count / ranks) {
        return;
    }
    const int spare = int_clamp(cpus - place->threads, 0, for_progress);
    if (may_bind(p, (place->threads + spare) * ranks == p->cpus.count)) {
        const cpu_list share = share_for_threads(p, place->threads, spare);
        const cpu_set_t taken = seat_threads((cpu_list){share.at, share.count - spare}, place);
        place->binds = BIND_THREADS;
        place->share = set_of(share);
        place->helpers = room_for_helpers(p, share, &taken);
    }
}

rank_place placement_choose(hwloc_topology_t topology, const node_view *node,
                            const placement_request *request)
{
    problem p = {.topology = topology, .node = node, .request = request};
    for (int rank = 0; rank < node->count; rank++) {
        CPU_OR(&p.allowed, &p.allowed, &node->ranks[rank].allowed);
    }
    p.cpus = list_cpus(topology, &p.allowed, &p.pool);
    rank_place place = {
        .binds =
            request->openmp_binds && request->options->pin != PIN_OFF ? BIND_HELPERS : BIND_NOTHING,
        .share = node->ranks[node->own].allowed,
        .helpers = node->ranks[node->own].allowed,
    };
    if (request->on_gpu) {
        place_on_gpu(&p, &place);
    } else {
        place_on_cpu(&p, &place);
    }
    arena_free(&p.pool);
    return place;
}

static void print_cpus(FILE *out, const cpu_set_t *set)
{
    fputs(CPU_COUNT(set) == 1 ? "core" : "cores", out);
    char separator = ' ';
    for (int number = 0; number < CPU_SETSIZE; number++) {
        if (has_cpu(set, number) && (number == 0 || !has_cpu(set, number - 1))) {
            fprintf(out, "%c%d", separator, number);
            separator = ',';
        } else if (has_cpu(set, number) && !has_cpu(set, number + 1)) {
            fprintf(out, "-%d", number);
        }
    }
}

void placement_print(FILE *out, const rank_place *place)
{
    cpu_set_t cpus = place->share;
    if (place->binds == BIND_THREADS) {
        CPU_ZERO(&cpus);
        for (int thread = 0; thread < place->threads; thread++) {
            CPU_SET((size_t)place->thread_cpu[thread], &cpus);
        }
    }
    fputs(place->binds >= BIND_RANK ? "pinned to " : "on ", out);
    print_cpus(out, &cpus);
    if (place->binds == BIND_THREADS && !overlap(&cpus, &place->helpers)) {
        fputs(", with ", out);
        print_cpus(out, &place->helpers);
        fputs(" for its other threads", out);
    }
}
