#include "parallel/cuda_memory.h"

#include <cuda_runtime_api.h>
#include <math.h>

double cuda_memory_free_bytes(int device)
{
    size_t free_bytes = 0;
    size_t total = 0;
    if (cudaSetDevice(device) != cudaSuccess ||
        cudaMemGetInfo(&free_bytes, &total) != cudaSuccess) {
        cudaGetLastError();
        return INFINITY;
    }
    return (double)free_bytes;
}
