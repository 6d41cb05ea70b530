#include "kernels.h"

#include "chore_code.h"
#include "no_puts.h"

/* It needs the above. */
#include "course_kernel.cuh"

enum { CHORE_THREADS = 128, MOST_CHORE_BLOCKS = 512 };

static __global__ void halo_chore_kernel(const __grid_constant__ halo_course course,
                                         const __grid_constant__ halo_chore chore)
{
    chore_run(&course, &chore, (int)(blockIdx.x * blockDim.x + threadIdx.x),
              (int)(gridDim.x * blockDim.x));
}

/* The ends of kernels order it with their data. */
static __global__ void halo_gate_kernel(volatile halo_gate *gate)
{
    gate->waiting = 1;
    while (!gate->open) {
        halo_pause_for_host();
    }
    gate->open = 0;
}

cudaError_t halo_kernels_load(void)
{
    cudaFuncAttributes attributes;
    cudaError_t result = cudaFuncGetAttributes(&attributes, halo_chore_kernel);
    result = result != cudaSuccess ? result : cudaFuncGetAttributes(&attributes, halo_gate_kernel);
    return result != cudaSuccess ? result : course_kernel_load();
}

cudaError_t halo_kernels_run(const halo_course *course, halo_leg leg, cudaStream_t stream)
{
    return course_kernel_launch(course, leg, stream);
}

cudaError_t halo_kernels_pass(halo_gate *gate, cudaStream_t stream)
{
    void *arguments[] = {&gate};
    return cudaLaunchKernel((void *)halo_gate_kernel, 1, 1, arguments, 0, stream);
}

cudaError_t halo_kernels_chore(const halo_course *course, const halo_chore *chore,
                               cudaStream_t stream)
{
    const int blocks = min(chore->items / CHORE_THREADS + 1, (int)MOST_CHORE_BLOCKS);
    void *arguments[] = {(void *)course, (void *)chore};
    return cudaLaunchKernel((void *)halo_chore_kernel, blocks, CHORE_THREADS, arguments, 0, stream);
}
