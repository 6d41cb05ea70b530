/* The forces of PME's mesh. */
#ifndef SUNDOG_FORCES_MESH_MESH_H
#define SUNDOG_FORCES_MESH_MESH_H

#include "core/engine.h"
#include "forces/mesh/cpu.h"

/* The caller sets the first two members, and leaves the rest zero. */
typedef struct {
    /* On any but the mesh's stream it has arrays of its own, and so can run beside the engine's.
     * That needs one domain. */
    stream_id on;
    int energy_sum; /* the virial's follow it */
    local_mesh own;
    const float *corrections; /* each new grid has its own, so they tell which one this is for */
    bool on_gpu;
    void *fft;      /* NULL on a rank without a slab */
    grid_slab slab; /* that it is for */
    cpu_spreading spreading;
} mesh_forces;

/* Whenever the engine's arrays have changed. */
void mesh_prepare(mesh_forces *mesh, engine *e);
void mesh_destroy(mesh_forces *mesh);

const local_mesh *mesh_arrays(const mesh_forces *mesh, const engine *e);

/* These two are on its stream. The second is collective, and has its exchanges on the halo's. */
void mesh_spread(const mesh_forces *mesh, engine *e, step_kind kind);
void mesh_solve(const mesh_forces *mesh, engine *e, step_kind kind);

/* Collective. Brings the potential from the slabs to the bricks. Without an exchange to make, it
 * does nothing. */
void mesh_fill_potential(engine *e);
/* The stream on which the brick's potential is then ready. */
stream_id mesh_gather_stream(const engine *e);

/* Adds to the forces of home atoms. */
void mesh_gather(const mesh_forces *mesh, engine *e, step_kind kind);

#endif
