/* What every kernel starts from. */
#ifndef SUNDOG_CUDA_KERNEL_CUH
#define SUNDOG_CUDA_KERNEL_CUH

#include "base/team.h"
#include "cuda/launch.h"

/* Stays in the constant bank even though its address is taken. */
#define SYSTEM_PARAMETER const __grid_constant__ local_system

STAGE_CODE int thread_index(void)
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

STAGE_CODE double *team_sums(const local_system *s)
{
    return s->sums + thread_index() / TEAM_SIZE % CUDA_SUM_COPIES * s->sum_stride;
}

static inline int blocks_for(int threads)
{
    return int_max(int_ceil_div(threads, BLOCK_THREADS), 1);
}

/* About where the pairs begin to fill the card, and the gain ends. */
enum { FEW_SLOTS = 16384 };

/* For the kernels that start beside the PME chain. A multiprocessor divides its memory anew between
 * cache and shared memory only when it is idle, so cuFFT could otherwise wait for the pairs to end.
 * A failure shows in the launch's error. */
template <typename entry> static void leave_room_for_fft(entry kernel, const local_system *s)
{
    if (s->mesh.modes && s->layout.ranks == 1 && s->slots <= FEW_SLOTS) {
        cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                             cudaSharedmemCarveoutMaxShared);
    }
}

#endif
