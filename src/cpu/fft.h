/* From a slab's charges to its potential, by FFTW. Each thread takes whole planes across x, and
 * then whole sheets of lines across y, through buffers that stay in its cache. */
#ifndef SUNDOG_CPU_FFT_H
#define SUNDOG_CPU_FFT_H

#include "cpu/threads.h"

typedef struct cpu_fft cpu_fft;

/* With `measure`, FFTW times its algorithms, so results can differ from run to run. */
cpu_fft *cpu_fft_create(const local_mesh *mesh, int threads, bool measure);
void cpu_fft_destroy(cpu_fft *fft);

/* It clears the charges. */
void cpu_fft_forward(const cpu_fft *fft, const local_mesh *mesh);
/* Transforms the lines, solves, and transforms them back. */
void cpu_fft_solve(cpu_fft *fft, const local_system *s, step_kind kind);
void cpu_fft_inverse(const cpu_fft *fft, const local_mesh *mesh);

#endif
