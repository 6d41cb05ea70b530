/* The forces of PME's mesh. */
#ifndef SUNDOG_FORCES_MESH_MESH_H
#define SUNDOG_FORCES_MESH_MESH_H

#include "core/engine.h"

/* Starts as {0}. */
typedef struct {
    bool on_gpu;
    void *fft;      /* NULL on a rank without a slab */
    grid_slab slab; /* that it is for */
    int *first_planes;
} mesh_forces;

/* Whenever the engine's arrays have changed. */
void mesh_prepare(mesh_forces *mesh, engine *e);
void mesh_destroy(mesh_forces *mesh);

/* These two are on the mesh's stream. The second is collective, and has its transpositions on the
 * halo's. */
void mesh_spread(const mesh_forces *mesh, engine *e, step_kind kind);
void mesh_solve(const mesh_forces *mesh, engine *e, step_kind kind);
/* Adds to the forces of home atoms. */
void mesh_gather(const mesh_forces *mesh, engine *e, stream_id on, step_kind kind);

#endif
