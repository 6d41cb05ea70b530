#include "cpu/stages.h"

#include "stages/send.h"
#include "stages/shared.h"

#include <omp.h>

/* Lists are sorted by type, so dealing them out in small pieces balances the threads. */
enum { ITEMS_PER_TURN = 128 };

/* Each of these is called by every thread of a parallel region. */
#define DEFINE_SEARCH_LOOP(NAME, name)                                                             \
    static void loop_##name(const local_system *s, int items, stage_context context)               \
    {                                                                                              \
        (void)context;                                                                             \
        _Pragma("omp for schedule(static, ITEMS_PER_TURN) nowait") for (int i = 0; i < items; i++) \
        {                                                                                          \
            stage_##name(s, i);                                                                    \
        }                                                                                          \
    }

/* The second loop is the ordinary step's, compiled without the sums. */
#define DEFINE_STEP_LOOP(NAME, name)                                                               \
    static void loop_##name(const local_system *s, int items, stage_context context)               \
    {                                                                                              \
        const stage_context plain = {0, NULL, context.f};                                          \
        _Pragma("omp for schedule(static, ITEMS_PER_TURN) nowait") for (int i = 0; i < items; i++) \
        {                                                                                          \
            if (context.kind & ~(step_kind)STEP_PRUNE) {                                           \
                stage_##name(s, i, context);                                                       \
            } else {                                                                               \
                stage_##name(s, i, plain);                                                         \
            }                                                                                      \
        }                                                                                          \
    }

STAGES_THAT_START_A_SEARCH(DEFINE_SEARCH_LOOP)
STAGES_OF_A_SEARCH(DEFINE_SEARCH_LOOP)
STAGES_OF_A_SEARCH_BY_TEAMS(DEFINE_SEARCH_LOOP)
STAGES_OF_A_STEP(DEFINE_STEP_LOOP)
STAGES_THAT_SUM(DEFINE_STEP_LOOP)

typedef struct {
    void (*loop)(const local_system *s, int items, stage_context context);
    bool skipped_when_halted;
} stage_loop;

#define ALWAYS(NAME, name) [STAGE_##NAME] = {loop_##name, false},
#define UNLESS_HALTED(NAME, name) [STAGE_##NAME] = {loop_##name, true},

// clang-format off
static const stage_loop loops[SHARED_STAGES] = {
    STAGES_THAT_START_A_SEARCH(ALWAYS)
    STAGES_OF_A_SEARCH(UNLESS_HALTED)
    STAGES_OF_A_SEARCH_BY_TEAMS(UNLESS_HALTED)
    STAGES_OF_A_STEP(ALWAYS)
    STAGES_THAT_SUM(ALWAYS)
};
// clang-format on

static cpu_share share_of_vectors(const cpu_threads *threads, int begin, int end)
{
    const int lanes = threads->kernels->lanes;
    const cpu_share vectors = cpu_share_of(int_ceil_div(end - begin, lanes));
    return (cpu_share){begin + vectors.begin * lanes, int_min(begin + vectors.end * lanes, end)};
}

/* The stages that have a kernel. Only whole vectors of a plain step go to it. */
static void run_vectors(const local_system *s, const cpu_threads *threads, stage which,
                        cpu_share items)
{
    const cpu_kernels *kernels = threads->kernels;
    const stage_context plain = {0, NULL, cpu_threads_context(threads, s, 0).f};
    for (int first = items.begin; first < items.end; first += kernels->lanes) {
        const int end = int_min(first + kernels->lanes, items.end);
        const bool is_done = end - first == kernels->lanes &&
                             (which == STAGE_LISTED ? kernels->listed(s, first, plain.f)
                                                    : kernels->update(s, first));
        for (int i = first; i < end && !is_done; i++) {
            if (which == STAGE_LISTED) {
                apply_listed(s, i, plain);
            } else {
                stage_update(s, i, plain);
            }
        }
    }
}

/* Each thread takes a share of each type, which is a part of the box. */
static void run_plain_listed(const local_system *s, const cpu_threads *threads)
{
    const int *first = s->state->search.first_term;
    start_step(s);
#pragma omp parallel num_threads(threads->count) if (first[TERM_FORCE_TYPES] > ITEMS_PER_TURN)
    for (int type = 0; type < TERM_FORCE_TYPES; type++) {
        run_vectors(s, threads, STAGE_LISTED,
                    share_of_vectors(threads, first[type], first[type + 1]));
    }
}

/* Likewise for the stars, and for the rest. */
static void run_plain_update(const local_system *s, const cpu_threads *threads)
{
    const int groups = s->state->search.groups;
    int stars = 0;
    for (int end = groups; stars < end;) {
        const int middle = (stars + end) / 2;
        if (s->tables.shapes[s->groups[middle].kind].form == GROUP_STAR) {
            stars = middle + 1;
        } else {
            end = middle;
        }
    }
#pragma omp parallel num_threads(threads->count) if (groups > ITEMS_PER_TURN)
    {
        run_vectors(s, threads, STAGE_UPDATE, cpu_share_of(stars));
        run_vectors(s, threads, STAGE_UPDATE, share_of_vectors(threads, stars, groups));
    }
}

void cpu_run_shared(const local_system *s, const cpu_threads *threads, stage which, step_kind kind)
{
    if (loops[which].skipped_when_halted && s->state->search.halted) {
        return;
    }
    if (which == STAGE_LISTED && !(kind & STEP_VIRIAL)) {
        run_plain_listed(s, threads);
        return;
    }
    if (which == STAGE_UPDATE && !(kind & ~(step_kind)(STEP_PRUNE | STEP_SNAPSHOT))) {
        run_plain_update(s, threads);
        return;
    }
    const int items = stage_items(s, which);
#pragma omp parallel num_threads(threads->count) if (items > ITEMS_PER_TURN)
    loops[which].loop(s, items, cpu_threads_context(threads, s, kind));
}

void cpu_update_and_send(const local_system *s, const cpu_threads *threads, step_kind kind)
{
    const bool with_friction = has_friction(s);
    cpu_run_shared(s, threads, with_friction ? STAGE_LANGEVIN : STAGE_UPDATE, kind);
    const halo_turn turn = send_begin(s);
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int index = 0; index < s->state->search.groups; index++) {
        send_group(s, turn, index);
    }
    halo_device_send(turn);
}
