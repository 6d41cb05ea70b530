/* From a slab's charges to its potential, by FFTW. Each thread takes whole planes across x, and
 * then whole sheets of lines across y, through buffers that stay in its cache. */
#ifndef SUNDOG_FORCES_MESH_CPU_FFT_H
#define SUNDOG_FORCES_MESH_CPU_FFT_H

#include "device/cpu/threads.h"
#include "forces/mesh/launchers.h"

/* If the device may tune, FFTW times its algorithms. */
void *cpu_fft_create(const local_mesh *mesh, backend *device);
void cpu_fft_destroy(void *transforms);

/* These take mesh_arguments. The first clears the charges, and leaves the lines to the second. */
void transform_on_cpu(const void *arguments, const stage_launch *launch,
                      const cpu_threads *threads);
void solve_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);

#endif
