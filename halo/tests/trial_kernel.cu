#include "trial_kernel.h"

#include "trial_code.h"

static __global__ void __launch_bounds__(512) trial_kernel(const __grid_constant__ trial_job job)
{
    trial_run(&job, (int)blockIdx.x, (int)gridDim.x);
}

/* The block has two dimensions, as a caller's may. */
extern "C" void trial_launch(const harness *h, const trial_job *job)
{
    trial_kernel<<<TRIAL_BLOCKS, dim3(32, 16), 0, (cudaStream_t)h->stream>>>(*job);
    if (cudaGetLastError() != cudaSuccess) {
        harness_fail(1, "a trial could not be launched");
    }
}
