/* halo-info's only calls to CUDA. gpu_absent.c stands in for them in a build without it. */
#ifndef HALO_INFO_GPU_H
#define HALO_INFO_GPU_H

#include "error.h"

/* Makes the device of this number, modulo the visible ones, the current one. */
halo_status gpu_take(int rank_on_node);

#endif
