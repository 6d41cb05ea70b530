#include "parallel/placement.h"

typedef struct {
    hwloc_topology_t machine;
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
        } else if (cpus_overlap(&around[other], &around[rank])) {
            return (cpu_list){0};
        }
    }
    const cpu_list cpus = cpu_list_of(p->machine, &around[rank], &p->pool);
    const int rest = cpu_list_count_parts(cpus, LEVEL_CORE) - needed;
    return rest < 0 || fellows == 0
               ? (cpu_list){0}
               : cpu_list_take_parts(cpus, LEVEL_CORE, first + rest * turn / fellows,
                                     end + rest * (turn + 1) / fellows);
}

/* Empty unless there is a share for every rank. */
static cpu_list share_near_gpu(problem *p, const int *gpu_of, cpu_level level)
{
    const node_view *node = p->node;
    cpu_set_t *around = ARENA_NEW(&p->pool, cpu_set_t, node->count);
    for (int rank = 0; rank < node->count; rank++) {
        around[rank] = gpu_cpus_around(p->machine, &node->ranks[rank], gpu_of[rank], level);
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
    const int *gpu_of = gpu_assign(p->machine, p->node, p->request->options, &p->pool);
    place->gpu = gpu_of[p->node->own];
    place->idle_gpus = gpu_count_idle(p->node, gpu_of, p->node->own);
    place->threads = 1;
    bool takes_all_gpus = true;
    for (int rank = 0; rank < p->node->count; rank++) {
        takes_all_gpus &= gpu_count_idle(p->node, gpu_of, rank) == 0;
    }
    const int asked = p->request->threads;
    const bool takes_all_cpus = asked == 0 || (int64_t)asked * p->node->count >= p->cpus.count;
    if (!may_bind(p, takes_all_cpus && takes_all_gpus)) {
        return;
    }
    for (cpu_level level = LEVEL_NUMA; level <= LEVEL_NODE && place->binds != BIND_RANK; level++) {
        const cpu_list share = share_near_gpu(p, gpu_of, level);
        if (share.count > 0) {
            place->binds = BIND_RANK;
            place->share = place->helpers = cpu_list_to_set(share);
        }
    }
}

/* How many ranks each NUMA node or socket gets, so that the smallest share is largest. */
static int *apportion(problem *p, cpu_level of, int parts)
{
    int *cores = ARENA_NEW(&p->pool, int, parts);
    int *ranks = ARENA_NEW(&p->pool, int, parts);
    for (int part = 0; part < parts; part++) {
        cores[part] =
            cpu_list_count_parts(cpu_list_take_parts(p->cpus, of, part, part + 1), LEVEL_CORE);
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
static cpu_list share_within(problem *p, cpu_level of, int least_cores, int least_cpus)
{
    const int parts = cpu_list_count_parts(p->cpus, of);
    const int *ranks = apportion(p, of, parts);
    cpu_list own = {0};
    for (int part = 0, rank = 0; part < parts; part++) {
        const cpu_list cpus = cpu_list_take_parts(p->cpus, of, part, part + 1);
        const int cores = cpu_list_count_parts(cpus, LEVEL_CORE);
        for (int turn = 0; turn < ranks[part]; turn++, rank++) {
            const int first = cores * turn / ranks[part];
            const int end = cores * (turn + 1) / ranks[part];
            const cpu_list share = cpu_list_take_parts(cpus, LEVEL_CORE, first, end);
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
    const int cores =
        int_min(threads + (spare > 0), cpu_list_count_parts(p->cpus, LEVEL_CORE) / ranks);
    for (cpu_level of = LEVEL_NUMA; of <= LEVEL_NODE; of++) {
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
            sibling = cpu_list_starts_part(cpus, i, LEVEL_CORE) ? 0 : sibling + 1;
            if (sibling == round) {
                CPU_SET((size_t)cpus.at[i].number, &taken);
                seated++;
            }
        }
    }
    for (int i = 0, thread = 0; i < cpus.count; i++) {
        if (cpus_include(&taken, cpus.at[i].number)) {
            place->thread_cpu[thread++] = (short)cpus.at[i].number;
        }
    }
    return taken;
}

/* The share's idle cores, or else its idle CPUs, or else wherever the scheduler finds time. */
static cpu_set_t room_for_helpers(const problem *p, cpu_list share, const cpu_set_t *taken)
{
    const int cores = cpu_list_count_parts(share, LEVEL_CORE);
    cpu_set_t idle;
    CPU_ZERO(&idle);
    for (int core = 0; core < cores; core++) {
        const cpu_set_t cpus =
            cpu_list_to_set(cpu_list_take_parts(share, LEVEL_CORE, core, core + 1));
        if (!cpus_overlap(&cpus, taken)) {
            CPU_OR(&idle, &idle, &cpus);
        }
    }
    if (CPU_COUNT(&idle) == 0) {
        idle = cpu_list_to_set(share);
        CPU_XOR(&idle, &idle, taken);
    }
    return CPU_COUNT(&idle) > 0 ? idle : p->allowed;
}

static void place_on_cpu(problem *p, rank_place *place)
{
    const int ranks = p->node->count;
    const int cpus = int_clamp(p->cpus.count / ranks, 1, int_max(CPU_COUNT(&place->share), 1));
    const int core_width = cpu_list_take_parts(p->cpus, LEVEL_CORE, 0, 1).count;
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
        place->share = cpu_list_to_set(share);
        place->helpers = room_for_helpers(p, share, &taken);
    }
}

rank_place placement_choose(hwloc_topology_t machine, const node_view *node,
                            const placement_request *request)
{
    problem p = {.machine = machine, .node = node, .request = request};
    for (int rank = 0; rank < node->count; rank++) {
        CPU_OR(&p.allowed, &p.allowed, &node->ranks[rank].allowed);
    }
    p.cpus = cpu_list_of(machine, &p.allowed, &p.pool);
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
    cpus_print(out, &cpus);
    if (place->binds == BIND_THREADS && !cpus_overlap(&cpus, &place->helpers)) {
        fputs(", with ", out);
        cpus_print(out, &place->helpers);
        fputs(" for its other threads", out);
    }
}
