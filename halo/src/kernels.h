/* The launches of the library's kernels. */
#ifndef HALO_KERNELS_H
#define HALO_KERNELS_H

#include "chores.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t halo_kernels_load(void);
cudaError_t halo_kernels_run(const halo_course *course, halo_leg leg, cudaStream_t stream);
cudaError_t halo_kernels_pass(halo_gate *gate, cudaStream_t stream);
cudaError_t halo_kernels_chore(const halo_course *course, const halo_chore *chore,
                               cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
