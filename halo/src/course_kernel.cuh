/* The kernel that runs a course. The library and its NVSHMEM module each compile their own, after
 * defining what no_puts.h describes, and BLOCKS_PER_MULTIPROCESSOR, which bounds its registers. */
#ifndef HALO_COURSE_KERNEL_CUH
#define HALO_COURSE_KERNEL_CUH

#include "protocol.h"

enum { BLOCK_THREADS = TEAMS_PER_BLOCK * TEAM_THREADS };

static __global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    halo_course_kernel(const __grid_constant__ halo_course course, const halo_leg leg)
{
    /* Neighbouring tasks go to different multiprocessors. */
    const int team = (int)(blockIdx.x + threadIdx.x / TEAM_THREADS * gridDim.x);
    if (team < course.port.team_count) {
        course_run(&course, leg, team);
    }
}

/* CUDA would otherwise load it at its first launch, which may have to wait for a kernel that is
 * waiting for it. */
static cudaError_t course_kernel_load(void)
{
    return cudaFuncSetAttribute(halo_course_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                BULK_SHARED_BYTES);
}

static cudaError_t course_kernel_launch(const halo_course *course, halo_leg leg,
                                        cudaStream_t stream)
{
    const int blocks = (course->port.team_count + TEAMS_PER_BLOCK - 1) / TEAMS_PER_BLOCK;
    void *arguments[] = {(void *)course, &leg};
    return cudaLaunchKernel((void *)halo_course_kernel, blocks, BLOCK_THREADS, arguments,
                            course->bulk ? BULK_SHARED_BYTES : 0, stream);
}

#endif
