/* The kernel that runs a course. The library and its NVSHMEM module each compile their own, after
 * defining what no_puts.h describes. */
#ifndef HALO_COURSE_KERNEL_CUH
#define HALO_COURSE_KERNEL_CUH

#include "protocol.h"

/* Bounded to two blocks on a multiprocessor it would spill registers, which costs a microsecond. */
static __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    halo_course_kernel(const __grid_constant__ halo_course course, const halo_leg leg)
{
    course_run(&course, leg, (int)blockIdx.x);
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
    void *arguments[] = {(void *)course, &leg};
    return cudaLaunchKernel((void *)halo_course_kernel, course->port.block_count, BLOCK_THREADS,
                            arguments, course->bulk ? BULK_SHARED_BYTES : 0, stream);
}

#endif
