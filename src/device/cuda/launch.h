/* What the back end's C and its kernels share. */
#ifndef SUNDOG_DEVICE_CUDA_LAUNCH_H
#define SUNDOG_DEVICE_CUDA_LAUNCH_H

#include "base/portable.h"

#include <cuda_runtime_api.h>

enum { CUDA_SUM_COPIES = 32, BLOCK_THREADS = 128 };

/* With no scratch, only sets *scratch_bytes to what n counts need. */
C_LINKAGE cudaError_t launch_scan(void *scratch, size_t *scratch_bytes, int *counts, int n,
                                  cudaStream_t stream);

#endif
