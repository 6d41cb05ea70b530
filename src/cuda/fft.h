/* PME's transforms, by cuFFT. */
#ifndef SUNDOG_CUDA_FFT_H
#define SUNDOG_CUDA_FFT_H

#include "stages/stages.h"

#include <cufft.h>

/* Starts as {0}. */
typedef struct {
    int count;
    cufftHandle plans[3];
} cuda_fft;

/* For the mesh's slab. Its arrays may move later. Destroy it after a failure too. */
cufftResult cuda_fft_create(cuda_fft *fft, const local_mesh *mesh, cudaStream_t stream);
/* For the stages from STAGE_FORWARD_FFT to STAGE_INVERSE_FFT. */
cufftResult cuda_fft_run(const cuda_fft *fft, const local_mesh *mesh, stage which);
void cuda_fft_destroy(cuda_fft *fft);

#endif
