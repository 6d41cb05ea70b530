/* What the files that call CUDA share. */
#ifndef HALO_DEVICE_INTERNAL_H
#define HALO_DEVICE_INTERNAL_H

#include "error.h"
#include "rank_info.h"

#include <cuda_runtime_api.h>

halo_status halo_status_of(cudaError_t result);

/* A function of the driver, which the library is not linked to. NULL if it lacks it. */
void *halo_driver_function(const char *name);

/* For the device's halo_space. */
void halo_device_describe(halo_rank_info *info, bool thorough);
bool halo_device_sees(const halo_rank_info *info);
bool halo_device_has_nvlink_to(const halo_rank_info *info);

#endif
