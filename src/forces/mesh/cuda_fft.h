/* PME's transforms, by cuFFT. Failures stay in the device. */
#ifndef SUNDOG_FORCES_MESH_CUDA_FFT_H
#define SUNDOG_FORCES_MESH_CUDA_FFT_H

#include "forces/mesh/launchers.h"

/* For the mesh's slab. Its arrays may move later. */
void *cuda_fft_create(const local_mesh *mesh, backend *device);
void cuda_fft_destroy(void *transforms);

#endif
