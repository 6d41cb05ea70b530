/* PME on the CPU: spreading, FFTW's transforms and gathering. */
#ifndef SUNDOG_CPU_MESH_H
#define SUNDOG_CPU_MESH_H

#include "stages/local.h"

typedef struct cpu_fft cpu_fft;

/* From the mesh's charges to its modes, and from those to its potential. */
cpu_fft *cpu_fft_create(const local_mesh *mesh, int threads, bool measure);
void cpu_fft_run(const cpu_fft *fft, bool forward);
void cpu_fft_destroy(cpu_fft *fft);

void cpu_spread(const local_system *s, int threads);
void cpu_gather(const local_system *s, int threads);

#endif
