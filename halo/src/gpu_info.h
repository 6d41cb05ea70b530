/* What CUDA and its management library know of this rank's GPU. space.h says what each does. */
#ifndef HALO_GPU_INFO_H
#define HALO_GPU_INFO_H

#include "rank_info.h"

void halo_gpu_describe(halo_rank_info *info, bool thorough);
bool halo_gpu_sees(const halo_rank_info *info);
bool halo_gpu_has_nvlink_to(const halo_rank_info *info);

#endif
