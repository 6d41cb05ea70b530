#include "device/cuda/launch.h"

#include <cub/device/device_scan.cuh>

cudaError_t launch_scan(void *scratch, size_t *scratch_bytes, int *counts, int n,
                        cudaStream_t stream)
{
    return cub::DeviceScan::ExclusiveSum(scratch, *scratch_bytes, counts, counts, n + 1, stream);
}
