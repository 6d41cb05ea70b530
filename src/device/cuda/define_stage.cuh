/* CUDA's side of device/define_stage.h: a thread, or a warp, for each item. */
#ifndef SUNDOG_DEVICE_CUDA_DEFINE_STAGE_CUH
#define SUNDOG_DEVICE_CUDA_DEFINE_STAGE_CUH

#include "device/cuda/kernel.cuh"

STAGE_CODE bool is_halted(const stage_launch &launch)
{
    return launch.halted && *launch.halted;
}

#define DEFINE_KERNEL(name, type, threads_per_item, halts)                                         \
    static __global__ void name##_kernel(KERNEL_ARGUMENT(type) own, const stage_launch launch)     \
    {                                                                                              \
        const int item = thread_index() / threads_per_item;                                        \
        if (item < launch.items && !(halts)) {                                                     \
            stage_##name(&own, item, launch.context);                                              \
        }                                                                                          \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)                                                                    \
    {                                                                                              \
        launch_kernel(name##_kernel, blocks_for(threads_per_item * launch->items), BLOCK_THREADS,  \
                      launch->leaves_room_for_fft, stream, *(const type *)arguments, *launch);     \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)

#define DEFINE_STAGE(name, type) DEFINE_KERNEL(name, type, 1, is_halted(launch))
#define DEFINE_TEAM_STAGE(name, type)                                                              \
    DEFINE_KERNEL(name, type, TEAM_SIZE, team_vote(is_halted(launch)))

/* An ordinary step gets a version without the sums and the registers that they take. */
#define DEFINE_SUMMING_STAGE(name, type)                                                           \
    template <bool sums>                                                                           \
    static __global__ void __launch_bounds__(BLOCK_THREADS)                                        \
        name##_kernel(KERNEL_ARGUMENT(type) own, const stage_launch launch)                        \
    {                                                                                              \
        stage_context context = launch.context;                                                    \
        context.kind &= sums ? ~0U : ~(step_kind)STEP_SUMS;                                        \
        context.sums = team_sums(context.sums, launch.sum_stride);                                 \
        stage_##name(&own, thread_index(), context);                                               \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)                                                                    \
    {                                                                                              \
        launch_kernel(launch->context.kind &STEP_SUMS ? name##_kernel<true>                        \
                                                      : name##_kernel<false>,                      \
                      blocks_for(launch->items), BLOCK_THREADS, launch->leaves_room_for_fft,       \
                      stream, *(const type *)arguments, *launch);                                  \
    }                                                                                              \
    GPU_LAUNCHER(name##_on_gpu)

#endif
