/* What spreading and gathering share. */
#ifndef SUNDOG_FORCES_MESH_CUDA_STENCIL_CUH
#define SUNDOG_FORCES_MESH_CUDA_STENCIL_CUH

#include "device/cuda/kernel.cuh"
#include "forces/mesh/launchers.h"
#include "forces/mesh/stencil.h"

/* False if the atom has left this rank's brick, which it reports. */
STAGE_CODE bool stencil_of(const local_system *s, int order, int slot, vec3 x, stencil *out)
{
    const bool inside =
        stencil_find(&s->mesh.brick, &s->state->box, order, s->mesh.widening, x, out);
    if (!inside) {
        report_stray(s, slot);
    }
    return inside;
}

#endif
