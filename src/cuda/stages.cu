/* Kernels around the shared stages: a thread, or a warp, for each item. */
#include "cuda/kernel.cuh"
#include "stages/shared.h"

#define DEFINE_FIRST_KERNEL(NAME, name)                                                            \
    static __global__ void name##_kernel(SYSTEM_PARAMETER s, int items)                            \
    {                                                                                              \
        if (thread_index() < items) {                                                              \
            stage_##name(&s, thread_index());                                                      \
        }                                                                                          \
    }

#define DEFINE_SEARCH_KERNEL(NAME, name)                                                           \
    static __global__ void name##_kernel(SYSTEM_PARAMETER s, int items)                            \
    {                                                                                              \
        if (thread_index() < items && !s.state->search.halted) {                                   \
            stage_##name(&s, thread_index());                                                      \
        }                                                                                          \
    }

#define DEFINE_TEAM_KERNEL(NAME, name)                                                             \
    static __global__ void name##_kernel(SYSTEM_PARAMETER s, int items)                            \
    {                                                                                              \
        if (thread_index() / TEAM_SIZE < items && !team_vote(s.state->search.halted)) {            \
            stage_##name(&s, thread_index() / TEAM_SIZE);                                          \
        }                                                                                          \
    }

#define DEFINE_STEP_KERNEL(NAME, name)                                                             \
    static __global__ void name##_kernel(SYSTEM_PARAMETER s, int items, step_kind kind)            \
    {                                                                                              \
        if (thread_index() < items) {                                                              \
            stage_##name(&s, thread_index(), stage_context{kind, NULL, s.f});                      \
        }                                                                                          \
    }

/* An ordinary step gets a version without the sums and the registers that they take. */

#define DEFINE_SUMMING_KERNEL(NAME, name)                                                          \
    template <bool sums>                                                                           \
    static __global__ void __launch_bounds__(BLOCK_THREADS)                                        \
        name##_kernel(SYSTEM_PARAMETER s, step_kind kind)                                          \
    {                                                                                              \
        stage_##name(&s, thread_index(),                                                           \
                     stage_context{sums ? kind : kind & ~STEP_SUMS, team_sums(&s), s.f});          \
    }

STAGES_THAT_START_A_SEARCH(DEFINE_FIRST_KERNEL)
STAGES_OF_A_SEARCH(DEFINE_SEARCH_KERNEL)
STAGES_OF_A_SEARCH_BY_TEAMS(DEFINE_TEAM_KERNEL)
STAGES_OF_A_STEP(DEFINE_STEP_KERNEL)
STAGES_THAT_SUM(DEFINE_SUMMING_KERNEL)

#define LAUNCH_SEARCH(NAME, name)                                                                  \
    case STAGE_##NAME:                                                                             \
        name##_kernel<<<blocks_for(items), BLOCK_THREADS, 0, stream>>>(*s, items);                 \
        break;

#define LAUNCH_TEAMS(NAME, name)                                                                   \
    case STAGE_##NAME:                                                                             \
        name##_kernel<<<blocks_for(TEAM_SIZE *items), BLOCK_THREADS, 0, stream>>>(*s, items);      \
        break;

#define LAUNCH_STEP(NAME, name)                                                                    \
    case STAGE_##NAME:                                                                             \
        name##_kernel<<<blocks_for(items), BLOCK_THREADS, 0, stream>>>(*s, items, kind);           \
        break;

#define LAUNCH_SUMMING(NAME, name)                                                                 \
    case STAGE_##NAME: {                                                                           \
        const auto kernel = kind & STEP_SUMS ? name##_kernel<true> : name##_kernel<false>;         \
        kernel<<<blocks_for(items), BLOCK_THREADS, 0, stream>>>(*s, kind);                         \
        break;                                                                                     \
    }

void launch_shared(const local_system *s, stage which, step_kind kind, cudaStream_t stream)
{
    const int items = stage_items(s, which);
    if (which == STAGE_LISTED && !(kind & STEP_SUMS)) {
        leave_room_for_fft(listed_kernel<false>, s);
    }
    switch (which) {
        STAGES_THAT_START_A_SEARCH(LAUNCH_SEARCH)
        STAGES_OF_A_SEARCH(LAUNCH_SEARCH)
        STAGES_OF_A_SEARCH_BY_TEAMS(LAUNCH_TEAMS)
        STAGES_OF_A_STEP(LAUNCH_STEP)
        STAGES_THAT_SUM(LAUNCH_SUMMING)
    default:
        break;
    }
}
