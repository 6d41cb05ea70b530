/* The perturbed atoms on a mesh. Each has a team, whose members share its grid points. */
#include "device/define_stage.h"
#include "forces/alchemy/arguments.h"
#include "forces/mesh/stencil.h"

/* False unless this rank owns the atom. */
STAGE_CODE bool find_stencil(const atom_arguments *a, int index, stencil *at)
{
    const local_system *s = &a->s;
    const int slot = a->set.slots[index];
    const perturbed_atom atom = a->atoms[index];
    if (slot < 0 || (atom.charge_change == 0 && (a->of_changes || atom.charge == 0))) {
        return false;
    }
    const bool is_inside = stencil_find(&s->mesh.brick, &s->state->box, s->mesh.brick.order,
                                        s->mesh.widening, position_of(s, slot), at);
    if (!is_inside && team_lane() == 0) {
        report_stray(s, slot);
    }
    return is_inside;
}

typedef struct {
    int place; /* in the brick */
    vec3 weight, slope;
} stencil_point;

STAGE_CODE stencil_point stencil_point_at(const grid_brick *brick, const stencil *at, int point)
{
    const int i = point / (brick->order * brick->order);
    const int j = point / brick->order % brick->order;
    const int k = point % brick->order;
    const int row = brick_point(brick, 0, at->first[0], i) * brick->extent[1] +
                    brick_point(brick, 1, at->first[1], j);
    const stencil_point found = {
        row * brick->extent[2] + brick_point(brick, 2, at->first[2], k),
        {at->along[0].weight[i], at->along[1].weight[j], at->along[2].weight[k]},
        {at->along[0].slope[i], at->along[1].slope[j], at->along[2].slope[k]}};
    return found;
}

STAGE_CODE int stencil_points(const grid_brick *brick)
{
    return brick->order * brick->order * brick->order;
}

STAGE_CODE void stage_spread_perturbed(const atom_arguments *a, int team, stage_context context)
{
    const local_mesh *mesh = &a->s.mesh;
    const float lambda = lambda_now(&a->states, LAMBDA_COULOMB, context);
    for (int index = team; index < a->set.count; index += a->teams) {
        const perturbed_atom atom = a->atoms[index];
        const float charge =
            a->of_changes ? atom.charge_change : atom.charge + lambda * atom.charge_change;
        stencil at;
        const int points = find_stencil(a, index, &at) ? stencil_points(&mesh->brick) : 0;
        for (int point = team_lane(); point < points; point += TEAM_SIZE) {
            const stencil_point p = stencil_point_at(&mesh->brick, &at, point);
            grid_add(&mesh->charges[p.place], charge * p.weight.x * p.weight.y * p.weight.z,
                     mesh->quantum);
        }
    }
}

STAGE_CODE void gather_atom(const atom_arguments *a, int index, const stencil *at,
                            stage_context context)
{
    const local_system *s = &a->s;
    float potential = 0;
    vec3 gradient = vec3_of(0, 0, 0);
    for (int point = team_lane(); point < stencil_points(&s->mesh.brick); point += TEAM_SIZE) {
        const stencil_point p = stencil_point_at(&s->mesh.brick, at, point);
        const float value = s->mesh.potential[p.place];
        const vec3 others =
            vec3_of(p.weight.y * p.weight.z, p.weight.x * p.weight.z, p.weight.x * p.weight.y);
        potential += value * p.weight.x * others.x;
        gradient = vec3_add_scaled(gradient, value, vec3_times(p.slope, others));
    }
    gradient = vec3_of(team_total(gradient.x), team_total(gradient.y), team_total(gradient.z));
    const perturbed_atom atom = a->atoms[index];
    const float lambda = lambda_now(&a->states, LAMBDA_COULOMB, context);
    const float charge = a->of_changes ? lambda * (1 - lambda) * atom.charge_change
                                       : atom.charge + lambda * atom.charge_change;
    if (team_lane() == 0) {
        force_add(local_forces(s), a->set.slots[index],
                  mesh_force(&s->mesh.brick, &s->state->box, charge, gradient));
    }
    if (context.kind & STEP_VIRIAL && !a->of_changes) {
        team_add(context.sums, a->states.first_sum + ALCHEMY_LINEAR + LAMBDA_COULOMB,
                 atom.charge_change * potential);
    }
}

STAGE_CODE void stage_gather_perturbed(const atom_arguments *a, int team, stage_context context)
{
    for (int index = team; index < a->set.count; index += a->teams) {
        stencil at;
        if (find_stencil(a, index, &at)) {
            gather_atom(a, index, &at, context);
        }
    }
}

DEFINE_TEAM_STAGE(spread_perturbed, atom_arguments);
DEFINE_TEAM_STAGE(gather_perturbed, atom_arguments);
