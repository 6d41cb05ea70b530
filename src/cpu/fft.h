/* PME's transforms, by FFTW. */
#ifndef SUNDOG_CPU_FFT_H
#define SUNDOG_CPU_FFT_H

#include "stages/stages.h"

typedef struct cpu_fft cpu_fft;

/* For the mesh's slab. Its arrays may move later. */
cpu_fft *cpu_fft_create(const local_mesh *mesh, int threads, bool measure);
/* For the stages from STAGE_FORWARD_FFT to STAGE_INVERSE_FFT. */
void cpu_fft_run(const cpu_fft *fft, const local_mesh *mesh, stage which);
void cpu_fft_destroy(cpu_fft *fft);

#endif
