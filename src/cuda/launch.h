/* The kernels' launches. They only enqueue, and errors show in cudaGetLastError. Grids follow the
 * capacities, and kernels read the counts from device memory. */
#ifndef SUNDOG_CUDA_LAUNCH_H
#define SUNDOG_CUDA_LAUNCH_H

#include "stages/stages.h"

#include <cuda_runtime_api.h>

enum { CUDA_SUM_COPIES = 32, BLOCK_THREADS = 128 };

C_LINKAGE void launch_shared(const local_system *s, stage which, step_kind kind,
                             cudaStream_t stream);

C_LINKAGE void launch_update_and_send(const local_system *s, step_kind kind, cudaStream_t stream);

/* For the clusters [begin, end). */
C_LINKAGE void launch_prune(const local_system *s, int begin, int end, cudaStream_t stream);
C_LINKAGE void launch_pairs(const local_system *s, int begin, int end, step_kind kind,
                            cudaStream_t stream);

C_LINKAGE void launch_spread(const local_system *s, cudaStream_t stream);
C_LINKAGE void launch_solve(const local_system *s, step_kind kind, cudaStream_t stream);
C_LINKAGE void launch_gather(const local_system *s, cudaStream_t stream);

/* With no scratch, only sets *scratch_bytes to what n counts need. */
C_LINKAGE cudaError_t launch_scan(void *scratch, size_t *scratch_bytes, int *counts, int n,
                                  cudaStream_t stream);

#endif
