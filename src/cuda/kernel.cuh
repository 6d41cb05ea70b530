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

#endif
