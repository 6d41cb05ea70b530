/* CUDA's side of device/define_stage.h: a thread, or a warp, for each item. */
#ifndef SUNDOG_DEVICE_CUDA_DEFINE_STAGE_CUH
#define SUNDOG_DEVICE_CUDA_DEFINE_STAGE_CUH

#include "device/cuda/kernel.cuh"

STAGE_CODE bool is_halted(const stage_launch &launch)
{
    return launch.halted && *launch.halted;
}

template <typename kernel>
static void launch_stage(const void *arguments, const stage_launch *launch, int threads_per_item,
                         const gpu_queue *queue)
{
    launch_kernel(queue, blocks_for(threads_per_item * launch->items), launch->leaves_room_for_fft,
                  kernel{{}, *(const decltype(kernel::own) *)arguments, *launch});
}

#define DEFINE_KERNEL(name, type, threads_per_item, halts)                                         \
    struct name##_kernel : kernel_defaults {                                                       \
        type own;                                                                                  \
        stage_launch launch;                                                                       \
        KERNEL_CODE(common) const                                                                  \
        {                                                                                          \
            const int item = thread_index() / threads_per_item;                                    \
            if (item < launch.items && !(halts)) {                                                 \
                stage_##name(&own, item, launch.context);                                          \
            }                                                                                      \
        }                                                                                          \
    };                                                                                             \
    GPU_LAUNCHER(name##_on_gpu)                                                                    \
    {                                                                                              \
        launch_stage<name##_kernel>(arguments, launch, threads_per_item, queue);                   \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)

#define DEFINE_STAGE(name, type) DEFINE_KERNEL(name, type, 1, is_halted(launch))
#define DEFINE_TEAM_STAGE(name, type)                                                              \
    DEFINE_KERNEL(name, type, TEAM_SIZE, team_vote(is_halted(launch)))

#define TEAM_ARRAY(type, name, count)                                                              \
    __shared__ type name##_of_teams[BLOCK_THREADS / TEAM_SIZE][count];                             \
    type *const name = name##_of_teams[threadIdx.x / TEAM_SIZE]

/* An ordinary step gets a version without the sums and the registers that they take. */
#define DEFINE_SUMMING_STAGE(name, type)                                                           \
    template <bool sums> struct name##_kernel : kernel_defaults {                                  \
        type own;                                                                                  \
        stage_launch launch;                                                                       \
        KERNEL_CODE(common) const                                                                  \
        {                                                                                          \
            stage_context context = launch.context;                                                \
            context.kind &= sums ? ~0U : ~(step_kind)STEP_SUMS;                                    \
            context.sums = team_sums(context.sums);                                                \
            stage_##name(&own, thread_index(), context);                                           \
        }                                                                                          \
    };                                                                                             \
    GPU_LAUNCHER(name##_on_gpu)                                                                    \
    {                                                                                              \
        const bool sums = launch->context.kind & STEP_SUMS;                                        \
        (sums ? launch_stage<name##_kernel<true>>                                                  \
              : launch_stage<name##_kernel<false>>)(arguments, launch, 1, queue);                  \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)

#endif
