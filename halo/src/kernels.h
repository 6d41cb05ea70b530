#ifndef HALO_KERNELS_H
#define HALO_KERNELS_H

#include "strand.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Loads the kernels now: a lazy load could queue behind a kernel that is waiting for this rank. */
cudaError_t halo_kernels_load(void);
cudaError_t halo_kernels_begin(const halo_route *route, cudaStream_t stream);
cudaError_t halo_kernels_end(const halo_route *route, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
