#include "forces/pair/cpu.h"

#include "base/memory.h"
#include "base/team.h"
#include "core/lists.h"

enum { CLUSTERS_PER_TURN = 16, CLUSTERS_AT_ONCE = 4 };

void cpu_pairs_create(cpu_pairs *pairs, const local_system *s, int threads, bool threads_help)
{
    pairs->threads_help = threads_help;
    pairs->cursors = memory_alloc((size_t)threads, sizeof *pairs->cursors);
    const int types = s->tables.lj_type_count;
    const int length = int_max(int_ceil_div(types, MOST_LANES), 2) * MOST_LANES;
    pairs->lj = (lj_rows){memory_alloc(2 * (size_t)types, (size_t)length * sizeof(float)), length};
    for (ptrdiff_t i = 0; i < types; i++) {
        for (int j = 0; j < types; j++) {
            pairs->lj.values[2 * i * length + j] = s->tables.lj[i * types + j].c6;
            pairs->lj.values[(2 * i + 1) * length + j] = s->tables.lj[i * types + j].c12;
        }
    }
    pairs->cuts = memory_alloc(MAX_ZONES, ((size_t)threads + 1) * sizeof *pairs->cuts);
}

void cpu_pairs_destroy(cpu_pairs *pairs)
{
    memory_free(pairs->lj.values);
    memory_free(pairs->cuts);
    memory_free(pairs->cursors);
}

/* A pair of charges counts 3. */
static int list_cost(const local_system *s, int cluster)
{
    const list_header *list = &s->pairs.headers[cluster];
    const int per_lennard_jones = s->model.switching == LJ_UNSWITCHED ? 1 : 2;
    int any = 4;
    int with_lj = 1;
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const int type = s->lj_type[cluster * CLUSTER_SIZE + i];
        any += type != TYPE_INERT ? 3 : 0;
        with_lj += type > TYPE_CHARGE_ONLY ? per_lennard_jones : 0;
    }
    return (list->front + list->back) * any + list->front * with_lj;
}

/* Gives the threads equal work. It depends on the lists alone, and not on any capacity. */
static void cut_zone(const local_system *s, int begin, int end, int *cuts, int threads)
{
    int64_t total = 0;
    for (int cluster = begin; cluster < end; cluster++) {
        total += s->pairs.headers[cluster].cost;
    }
    int64_t before = 0;
    for (int t = 0, cluster = begin; t <= threads; t++) {
        while (before * threads < total * t) {
            before += s->pairs.headers[cluster++].cost;
        }
        cuts[t] = cluster;
    }
}

HOST_DEVICE void prefetch(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes + CACHE_LINE / 2; at += CACHE_LINE) {
        __builtin_prefetch((const char *)start + at, 0, 2);
    }
}

/* Lists are too short, and too far apart, for the processor to foresee them. */
HOST_DEVICE void prefetch_list(const local_system *s, int cluster)
{
    const list_header *list = &s->pairs.headers[cluster];
    const list_entry *entries = list_atoms(s, list);
    prefetch(list_masks(s, cluster), (size_t)list->masked * sizeof(atom_mask));
    prefetch(entries, (size_t)list->front * sizeof *entries);
    prefetch(entries + list_room(list) - list->back, (size_t)list->back * sizeof *entries);
}

static void work_on(const cpu_pairs *pairs, const local_system *s, const pair_loops *loops,
                    int *next, int end, stage_context context)
{
    while (__atomic_load_n(next, __ATOMIC_RELAXED) < end) {
        const int first = atomic_add(next, CLUSTERS_AT_ONCE);
        for (int cluster = first; cluster < int_min(first + CLUSTERS_AT_ONCE, end); cluster++) {
            if (s->pairs.headers[cluster].cost > 0) {
                prefetch_list(s, int_min(cluster + 1, end - 1));
                loops->forces(s, &pairs->lj, cluster, context);
            }
        }
    }
}

void cpu_pairs_run(const cpu_pairs *pairs, const local_system *s, const cpu_threads *threads,
                   int zone, const stage_launch *launch)
{
    const pair_loops *loops = SIMD_CHOOSE(pair_loops, threads->instructions);
    const int begin = s->zone_start[zone];
    const int end = zone == 0 ? s->state->search.clusters : s->zone_start[zone + 1];
    int *cuts = pairs->cuts + zone * (threads->count + 1);
    if (launch->context.kind & STEP_PRUNE) {
#pragma omp parallel for num_threads(threads->count) schedule(guided, CLUSTERS_PER_TURN)
        for (int cluster = begin; cluster < end; cluster++) {
            const int next = int_min(cluster + 1, end - 1);
            prefetch_list(s, next);
            prefetch(list_marked(s, next),
                     (size_t)s->pairs.headers[next].marked * sizeof(marked_partner));
            prefetch(list_plain(s, next),
                     (size_t)s->pairs.headers[next].plain * sizeof(list_entry));
            if (list_room(&s->pairs.headers[cluster]) > 0) {
                loops->prune(s, cluster);
                s->pairs.headers[cluster].cost = list_cost(s, cluster);
            }
        }
        cut_zone(s, begin, end, cuts, threads->count);
    }
    for (int t = 0; t < threads->count; t++) {
        pairs->cursors[t].next = cuts[t];
    }
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int t = 0; t < threads->count; t++) {
        const stage_context context = cpu_context(threads, launch);
        for (int k = 0; k < (pairs->threads_help ? threads->count : 1); k++) {
            const int owner = (t + k) % threads->count;
            work_on(pairs, s, loops, &pairs->cursors[owner].next, cuts[owner + 1], context);
        }
    }
}
