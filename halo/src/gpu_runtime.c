#include "gpu_runtime.h"

#include "error.h"

halo_status halo_status_of(cudaError_t result)
{
    if (result == cudaSuccess) {
        return HALO_OK;
    }
    cudaGetLastError();
    return HALO_FAIL(result == cudaErrorMemoryAllocation ? HALO_ERROR_MEMORY : HALO_ERROR_DEVICE,
                     "CUDA failed: %s", cudaGetErrorString(result));
}

void *halo_driver_function(const char *name)
{
    void *function = NULL;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, NULL);
#else
    cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL);
#endif
    return function;
}
