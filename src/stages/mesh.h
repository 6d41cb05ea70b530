/* The parts of PME that the back ends share. They own the loops that spread and gather. */
#ifndef SUNDOG_STAGES_MESH_H
#define SUNDOG_STAGES_MESH_H

#include "stages/access.h"

/* The grid points that an atom touches, and their weights. */
typedef struct {
    int first[3];
    spline along[3];
} stencil;

/* False, and a fault, if the atom has left this rank's brick. `order` is the brick's, as a
 * constant. */
STAGE_CODE bool stencil_of(const local_system *s, int order, int slot, vec3 x, stencil *out)
{
    const vec3 fractions = box_fractions(&s->state->box, x);
    bool inside = true;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const brick_position at =
            brick_locate(&s->mesh.brick, order, axis, vec3_at(fractions, axis));
        out->first[axis] = at.first;
        out->along[axis] = spline_at(at.t, order);
        inside &= at.first >= 0;
    }
    if (!inside) {
        report_fault(s, FAULT_STRAYED, s->tags[slot].id, s->state->step);
    }
    return inside;
}

/* Where the stencil's row (i, j) starts in the brick. */
STAGE_CODE int stencil_row(const grid_brick *brick, const stencil *at, int i, int j)
{
    return (brick_point(brick, 0, at->first[0], i) * brick->extent[1] +
            brick_point(brick, 1, at->first[1], j)) *
           brick->extent[2];
}

/* From the gradient of the potential per grid spacing. */
STAGE_CODE vec3 mesh_force(const local_system *s, float charge, vec3 gradient)
{
    const int *size = s->mesh.brick.size;
    const vec3 per_fraction = vec3_of(gradient.x * (float)size[0], gradient.y * (float)size[1],
                                      gradient.z * (float)size[2]);
    return vec3_scale(-charge, box_combine_reciprocal(&s->state->box, per_fraction));
}

HOST_DEVICE int mesh_row_modes(const local_mesh *mesh)
{
    return mesh->brick.size[2] / 2 + 1;
}

HOST_DEVICE int mesh_line_count(const local_mesh *mesh)
{
    return mesh->slab.count[1] * mesh_row_modes(mesh);
}

HOST_DEVICE int mesh_mode_count(const local_mesh *mesh)
{
    return mesh->brick.size[0] * mesh_line_count(mesh);
}

/* What STAGE_FORWARD_FFT does: `count` transforms over the last `axes` axes, into `modes`. */
typedef struct {
    int axes, count;
    int points, mode_count; /* of each */
    mode_amplitude *modes;
} real_transform;

HOST_DEVICE real_transform mesh_real_transform(const local_mesh *mesh)
{
    const int *size = mesh->brick.size;
    const int planes = mesh->plane_modes ? 1 : size[0];
    const real_transform t = {mesh->plane_modes ? 2 : 3, mesh->slab.count[0] / planes,
                              planes * size[1] * size[2], planes * size[1] * mesh_row_modes(mesh),
                              mesh->plane_modes ? mesh->plane_modes : mesh->modes};
    return t;
}

STAGE_CODE float signed_frequency(int k, int size)
{
    return (float)(2 * k < size ? k : k - size);
}

/* Turns one mode of the charges into that of the potential, and returns its energy. */
STAGE_CODE float solve_mode(const local_system *s, int index, float virial[TENSOR_SIZE])
{
    const int *size = s->mesh.brick.size;
    const int kz = index % mesh_row_modes(&s->mesh);
    const int row = index / mesh_row_modes(&s->mesh);
    const int ky = s->mesh.slab.first[1] + row % s->mesh.slab.count[1];
    const int kx = row / s->mesh.slab.count[1];
    const vec3 m =
        box_combine_reciprocal(&s->state->box, vec3_of(signed_frequency(kx, size[0]),
                                                       signed_frequency(ky, size[1]), (float)kz));
    const pme_mode mode = pme_mode_at(&s->model, &s->state->box, vec3_norm2(m));
    const float *corrections = s->mesh.corrections;
    const float influence = mode.influence * corrections[kx] * corrections[size[0] + ky] *
                            corrections[size[0] + size[1] + kz];
    const mode_amplitude charge = s->mesh.modes[index];
    const mode_amplitude potential = {influence * charge.re, influence * charge.im};
    s->mesh.modes[index] = potential;

    /* Only half of the modes are stored; the others are their conjugates. */
    const float copies = kz == 0 || 2 * kz == size[2] ? 1 : 2;
    const float energy = copies / 2 * (potential.re * charge.re + potential.im * charge.im);
    tensor_add_outer(virial, energy / 2 * mode.stress, m, m);
    UNROLL
    for (int k = XX; k <= ZZ; k++) {
        virial[k] -= energy / 2;
    }
    return energy;
}

/* For each mode. It also clears the slab's charges, which have been transformed by now. */
STAGE_CODE void stage_solve(const local_system *s, int index, stage_context context)
{
    const int modes = mesh_mode_count(&s->mesh);
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    if (index < modes) {
        energy = solve_mode(s, index, virial);
        for (int at = index; at < slab_points(&s->mesh.slab, s->mesh.brick.size); at += modes) {
            s->mesh.slab_charges[at] = 0;
        }
    }
    if (context.kind & STEP_VIRIAL) {
        team_add(&context.sums[ENERGY_MESH], energy);
        team_add_tensor(&context.sums[SUM_VIRIAL], virial);
    }
}

#endif
