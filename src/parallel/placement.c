#include "parallel/placement.h"

#include <hwloc/glibc-sched.h>

typedef struct {
    hwloc_topology_t machine;
    const node_view *node;
    const placement_request *request;
    int core_depth;
    hwloc_cpuset_t allowed; /* to any rank */
    hwloc_cpuset_t share;   /* what the share_ functions find for this rank */
    hwloc_cpuset_t scratch;
    arena pool;
} problem;

static cpu_set_t to_affinity(const problem *p, hwloc_const_cpuset_t cpus)
{
    cpu_set_t affinity;
    hwloc_cpuset_to_glibc_sched_affinity(p->machine, cpus, &affinity, sizeof affinity);
    return affinity;
}

static hwloc_obj_t next_core(const problem *p, hwloc_const_cpuset_t cpus, hwloc_obj_t core)
{
    return hwloc_get_next_obj_covering_cpuset_by_depth(p->machine, cpus, p->core_depth, core);
}

static int count_cores(const problem *p, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(p, cpus, core));) {
        count++;
    }
    return count;
}

/* The CPUs of `from` that lie in its objects at that depth, from `first` to before `end`. */
static void take_objects(const problem *p, hwloc_const_cpuset_t from, int depth, int first, int end,
                         hwloc_cpuset_t taken)
{
    hwloc_bitmap_zero(taken);
    hwloc_obj_t obj = NULL;
    for (int i = 0; i < end; i++) {
        obj = hwloc_get_next_obj_covering_cpuset_by_depth(p->machine, from, depth, obj);
        if (obj && i >= first) {
            hwloc_bitmap_or(taken, taken, obj->cpuset);
        }
    }
    hwloc_bitmap_and(taken, taken, from);
}

/* A run that leaves some of the node free is not pinned unasked, since others may use the rest. */
static bool may_bind(const problem *p, bool fills_node)
{
    const cpu_set_t allowed = to_affinity(p, p->allowed);
    bool bound_already = p->request->openmp_binds;
    for (int rank = 0; rank < p->node->count; rank++) {
        bound_already |= !CPU_EQUAL(&p->node->ranks[rank].allowed, &allowed);
    }
    const pin_choice pin = p->request->options->pin;
    return !bound_already && (pin == PIN_ON || (pin == PIN_AUTO && fills_node)) &&
           hwloc_bitmap_isincluded(p->allowed, hwloc_topology_get_topology_cpuset(p->machine));
}

/* Ranks with the same CPUs `around` them each get a core for every thread that can be busy, and an
 * equal part of the rest. False if there are too few, or if others are in the way. */
static bool share_around(problem *p, const cpu_set_t *around, int rank)
{
    int fellows = 0;
    int needed = 0;
    int turn = 0;
    int first = 0;
    int end = 0;
    for (int other = 0; other < p->node->count; other++) {
        cpu_set_t both;
        CPU_AND(&both, &around[other], &around[rank]);
        if (CPU_EQUAL(&around[other], &around[rank])) {
            const int need = 1 + p->request->has_progress + p->node->ranks[other].writes;
            fellows++;
            needed += need;
            turn += other < rank;
            first += other < rank ? need : 0;
            end += other <= rank ? need : 0;
        } else if (CPU_COUNT(&both) > 0) {
            return false;
        }
    }
    hwloc_cpuset_from_glibc_sched_affinity(p->machine, p->scratch, &around[rank], sizeof *around);
    const int rest = count_cores(p, p->scratch) - needed;
    if (rest < 0 || fellows == 0) {
        return false;
    }
    take_objects(p, p->scratch, p->core_depth, first + rest * turn / fellows,
                 end + rest * (turn + 1) / fellows, p->share);
    return true;
}

/* False unless there is a share for every rank. */
static bool share_near_gpu(problem *p, const int *gpu_of, cpu_level level)
{
    const node_view *node = p->node;
    cpu_set_t *around = ARENA_NEW(&p->pool, cpu_set_t, node->count);
    for (int rank = 0; rank < node->count; rank++) {
        around[rank] = gpu_cpus_around(p->machine, &node->ranks[rank], gpu_of[rank], level);
        CPU_AND(&around[rank], &around[rank], &node->ranks[rank].allowed);
    }
    bool fits = true;
    for (int rank = 0; rank < node->count; rank++) {
        fits &= share_around(p, around, rank);
    }
    return fits && share_around(p, around, node->own);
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
    const bool takes_all_cpus = asked == 0 || (int64_t)asked * p->node->count >= place->node_cpus;
    if (!may_bind(p, takes_all_cpus && takes_all_gpus)) {
        return;
    }
    for (cpu_level level = LEVEL_NUMA; level <= LEVEL_NODE && place->binds != BIND_RANK; level++) {
        if (share_near_gpu(p, gpu_of, level)) {
            place->binds = BIND_RANK;
            place->share = place->helpers = to_affinity(p, p->share);
        }
    }
}

/* A NUMA node is no ancestor of its cores: hwloc attaches it, and any others with the same cores,
 * to one. A NUMA node that spans sockets counts once for each. */
static hwloc_obj_t ancestor_at(hwloc_obj_t obj, cpu_level level)
{
    while (obj->parent && !(level <= LEVEL_SOCKET && obj->type == HWLOC_OBJ_PACKAGE) &&
           !(level == LEVEL_NUMA && obj->memory_arity > 0)) {
        obj = obj->parent;
    }
    return obj;
}

/* How many ranks each NUMA node or socket gets, so that the smallest share is largest. */
static int *apportion(problem *p, const int *cores, int parts)
{
    int *ranks = ARENA_NEW(&p->pool, int, parts);
    for (int rank = 0; rank < p->node->count; rank++) {
        int best = 0;
        for (int part = 1; part < parts; part++) {
            best = cores[part] * (ranks[best] + 1) > cores[best] * (ranks[part] + 1) ? part : best;
        }
        ranks[best]++;
    }
    return ranks;
}

/* Whole cores of one NUMA node or socket. False unless every rank gets that many cores and CPUs. */
static bool share_within(problem *p, cpu_level level, int least_cores, int least_cpus)
{
    int *cores = ARENA_NEW(&p->pool, int, hwloc_bitmap_weight(p->allowed));
    int parts = 0;
    for (hwloc_obj_t core = NULL, last = NULL; (core = next_core(p, p->allowed, core));
         last = core) {
        parts += !last || ancestor_at(core, level) != ancestor_at(last, level);
        cores[parts - 1]++;
    }
    const int *ranks = apportion(p, cores, parts);
    for (int part = 0, before = 0, rank = 0; part < parts; before += cores[part++]) {
        for (int turn = 0; turn < ranks[part]; turn++, rank++) {
            const int first = before + cores[part] * turn / ranks[part];
            const int end = before + cores[part] * (turn + 1) / ranks[part];
            hwloc_cpuset_t share = rank == p->node->own ? p->share : p->scratch;
            take_objects(p, p->allowed, p->core_depth, first, end, share);
            if (end - first < least_cores || hwloc_bitmap_weight(share) < least_cpus) {
                return false;
            }
        }
    }
    return true;
}

/* At least `spare` CPUs more than threads, of which the node has enough. A rank rather spans two
 * sockets than puts two threads on a core, and ranks split a core only if nothing else fits. */
static void share_for_threads(problem *p, const rank_place *place, int spare)
{
    const int ranks = p->node->count;
    const int cores = int_min(place->threads + (spare > 0), place->node_cores / ranks);
    for (cpu_level level = LEVEL_NUMA; level <= LEVEL_NODE; level++) {
        if (share_within(p, level, cores, place->threads + spare)) {
            return;
        }
    }
    take_objects(p, p->allowed, hwloc_get_type_depth(p->machine, HWLOC_OBJ_PU),
                 place->node_cpus * p->node->own / ranks,
                 place->node_cpus * (p->node->own + 1) / ranks, p->share);
}

static hwloc_obj_t next_cpu(const problem *p, hwloc_const_cpuset_t cpus, hwloc_obj_t cpu)
{
    return hwloc_get_next_obj_inside_cpuset_by_type(p->machine, cpus, HWLOC_OBJ_PU, cpu);
}

/* Every core gets a thread before any gets another, and the share's last `spare` CPUs get none. */
static void choose_thread_cpus(const problem *p, int threads, int spare, hwloc_cpuset_t taken)
{
    const int usable = hwloc_bitmap_weight(p->share) - spare;
    hwloc_bitmap_zero(taken);
    for (int round = 0, count = 0; count < threads; round++) {
        hwloc_obj_t last = NULL;
        for (int i = 0, sibling = 0; i < usable && count < threads; i++) {
            hwloc_obj_t cpu = next_cpu(p, p->share, last);
            sibling = last && last->parent == cpu->parent ? sibling + 1 : 0;
            if (sibling == round) {
                hwloc_bitmap_set(taken, cpu->os_index);
                count++;
            }
            last = cpu;
        }
    }
}

/* Threads with neighbouring numbers, which work on neighbouring atoms, are neighbours here too.
 * Helpers get the share's idle cores, or else its idle CPUs, or else the whole node. */
static void place_threads(problem *p, int spare, rank_place *place)
{
    hwloc_cpuset_t taken = p->scratch;
    choose_thread_cpus(p, place->threads, spare, taken);
    int thread = 0;
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(p, taken, cpu));) {
        place->thread_cpu[thread++] = (short)cpu->os_index;
    }
    place->binds = BIND_THREADS;
    place->share = to_affinity(p, p->share);
    hwloc_cpuset_t idle = p->share;
    const bool has_idle_core = count_cores(p, p->share) > count_cores(p, taken);
    for (hwloc_obj_t core = NULL; (core = next_core(p, taken, core));) {
        hwloc_bitmap_andnot(idle, idle, has_idle_core ? core->cpuset : taken);
    }
    place->helpers = to_affinity(p, hwloc_bitmap_iszero(idle) ? p->allowed : idle);
}

static void place_on_cpu(problem *p, rank_place *place)
{
    const int ranks = p->node->count;
    const int cpus = int_clamp(place->node_cpus / ranks, 1, int_max(CPU_COUNT(&place->share), 1));
    take_objects(p, p->allowed, p->core_depth, 0, 1, p->scratch);
    const int for_progress = p->request->has_progress ? hwloc_bitmap_weight(p->scratch) : 0;
    place->threads = p->request->threads ? p->request->threads : int_max(cpus - for_progress, 1);
    if (place->threads > place->node_cpus / ranks) {
        return;
    }
    const int spare = int_clamp(cpus - place->threads, 0, for_progress);
    if (may_bind(p, (place->threads + spare) * ranks == place->node_cpus)) {
        share_for_threads(p, place, spare);
        place_threads(p, spare, place);
    }
}

bool placement_choose(hwloc_topology_t machine, const node_view *node,
                      const placement_request *request, rank_place *place)
{
    cpu_set_t allowed = node->ranks[node->own].allowed;
    *place = (rank_place){
        .binds =
            request->openmp_binds && request->options->pin != PIN_OFF ? BIND_HELPERS : BIND_NOTHING,
        .share = allowed,
        .helpers = allowed,
    };
    for (int rank = 0; rank < node->count; rank++) {
        CPU_OR(&allowed, &allowed, &node->ranks[rank].allowed);
    }
    problem p = {machine,
                 node,
                 request,
                 hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE),
                 hwloc_bitmap_alloc(),
                 hwloc_bitmap_alloc(),
                 hwloc_bitmap_alloc(),
                 {0}};
    const bool has_memory = p.allowed && p.share && p.scratch;
    if (has_memory) {
        hwloc_cpuset_from_glibc_sched_affinity(machine, p.allowed, &allowed, sizeof allowed);
        place->node_cores = count_cores(&p, p.allowed);
        place->node_cpus = CPU_COUNT(&allowed);
        (request->on_gpu ? place_on_gpu : place_on_cpu)(&p, place);
    }
    hwloc_bitmap_free(p.allowed);
    hwloc_bitmap_free(p.share);
    hwloc_bitmap_free(p.scratch);
    arena_free(&p.pool);
    return has_memory;
}

static void print_cpus(FILE *out, const cpu_set_t *cpus)
{
    char list[4 * CPU_SETSIZE] = "";
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    if (set) {
        hwloc_cpuset_from_glibc_sched_affinity(NULL, set, cpus, sizeof *cpus);
        hwloc_bitmap_list_snprintf(list, sizeof list, set);
    }
    hwloc_bitmap_free(set);
    fprintf(out, "%s %s", CPU_COUNT(cpus) == 1 ? "core" : "cores", list);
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
    if (place->binds == BIND_THREADS && !CPU_ISSET((size_t)place->thread_cpu[0], &place->helpers)) {
        fputs(", with ", out);
        print_cpus(out, &place->helpers);
        fputs(" for its other threads", out);
    }
}
