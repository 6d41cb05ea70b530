/* The mesh's stages, for each back end. */
#ifndef SUNDOG_FORCES_MESH_LAUNCHERS_H
#define SUNDOG_FORCES_MESH_LAUNCHERS_H

#include "core/local.h"
#include "device/backend.h"

/* The details of the transform's stage. With those of solving, they turn the slab's charges into
 * its potential, and clear them. With one FFT rank those of the lines are left out. A back end may
 * always do their work in the others. */
enum { FORWARD_PLANES, FORWARD_LINES, INVERSE_LINES, INVERSE_PLANES };

typedef struct {
    const local_system *s;
    void *fft; /* the back end's own */
    const struct cpu_spreading *spreading;
    int energy_sum; /* the virial's follow it */
} mesh_arguments;

GPU_LAUNCHER(spread_on_gpu);
GPU_LAUNCHER(transform_on_gpu);
GPU_LAUNCHER(solve_on_gpu);
GPU_LAUNCHER(gather_on_gpu);

#endif
