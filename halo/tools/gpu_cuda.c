#include "gpu.h"

#include <cuda_runtime_api.h>

halo_status gpu_take(int rank_on_node)
{
    int devices = 0;
    cudaError_t result = cudaGetDeviceCount(&devices);
    if (result == cudaSuccess) {
        result = devices > 0 ? cudaSetDevice(rank_on_node % devices) : cudaErrorNoDevice;
    }
    return result == cudaSuccess ? HALO_OK
                                 : HALO_FAIL(HALO_ERROR_UNAVAILABLE, "there is no GPU: %s",
                                             cudaGetErrorString(result));
}
