#include "cpu/stages.h"

#include "stages/send.h"
#include "stages/shared.h"

#include <omp.h>
#include <stdlib.h>

/* Lists are sorted by type, so dealing them out in small pieces balances the threads. */
enum { ITEMS_PER_TURN = 128 };

void cpu_threads_resize(cpu_threads *threads, const local_system *s)
{
    free(threads->forces);
    threads->stride = (size_t)s->slots + CLUSTER_SIZE;
    threads->forces = memory_alloc((size_t)(threads->count - 1) * threads->stride, sizeof(vec4));
}

stage_context cpu_threads_context(const cpu_threads *threads, const local_system *s, step_kind kind)
{
    const size_t thread = (size_t)omp_get_thread_num();
    return (stage_context){kind, s->sums + thread * (size_t)s->sum_stride,
                           thread == 0 ? s->f : threads->forces + (thread - 1) * threads->stride};
}

void cpu_threads_merge(const cpu_threads *threads, const local_system *s)
{
    const int piece = 1024;
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int first = 0; first < s->slots; first += piece) {
        const int floats = 4 * int_min(piece, s->slots - first);
        float *restrict total = (float *)(s->f + first);
        for (int t = 0; t < threads->count - 1; t++) {
            float *restrict own = (float *)(threads->forces + (size_t)t * threads->stride + first);
            for (int k = 0; k < floats; k++) {
                total[k] += own[k];
                own[k] = 0;
            }
        }
    }
}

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

void cpu_run_shared(const local_system *s, const cpu_threads *threads, stage which, step_kind kind)
{
    if (loops[which].skipped_when_halted && s->state->search.halted) {
        return;
    }
    const int items = stage_items(s, which);
#pragma omp parallel num_threads(threads->count) if (items > ITEMS_PER_TURN)
    loops[which].loop(s, items, cpu_threads_context(threads, s, kind));
}

void cpu_update_and_send(const local_system *s, const cpu_threads *threads, step_kind kind)
{
    const bool has_friction = s->dynamics.integrator == INTEGRATOR_STOCHASTIC;
    cpu_run_shared(s, threads, has_friction ? STAGE_LANGEVIN : STAGE_UPDATE, kind);
    const halo_turn turn = send_begin(s);
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int index = 0; index < s->state->search.groups; index++) {
        send_group(s, turn, index);
    }
    halo_device_send(turn);
}
