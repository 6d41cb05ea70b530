/* What every kernel starts from. Errors of a launch show in cudaGetLastError. */
#ifndef SUNDOG_DEVICE_CUDA_KERNEL_CUH
#define SUNDOG_DEVICE_CUDA_KERNEL_CUH

#include "base/team.h"
#include "device/cuda/launch.h"
#include "device/stage.h"

/* It stays in the constant bank even though its address is taken. */
#define KERNEL_ARGUMENT(type) const __grid_constant__ type

STAGE_CODE int thread_index(void)
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

/* This team's copy. */
STAGE_CODE double *team_sums(double *sums, int stride)
{
    return sums + thread_index() / TEAM_SIZE % CUDA_SUM_COPIES * stride;
}

static inline int blocks_for(int threads)
{
    return int_max(int_ceil_div(threads, BLOCK_THREADS), 1);
}

template <typename... parameters, typename... values>
static void launch_kernel(void (*kernel)(parameters...), int blocks, int threads,
                          bool leaves_room_for_fft, void *stream, const values &...arguments)
{
    cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), 0, (cudaStream_t)stream, NULL, 0};
#if CUDART_VERSION >= 12060 /* before, it could be asked for only for the whole process */
    cudaLaunchAttribute carveout = {};
    carveout.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    carveout.val.sharedMemCarveout = cudaSharedmemCarveoutMaxShared;
    config.attrs = &carveout;
    config.numAttrs = leaves_room_for_fft;
#endif
    cudaLaunchKernelEx(&config, kernel, arguments...);
}

#endif
