/* The centres of the groups, and the way of a force from a centre back to its atoms. */
#ifndef SUNDOG_FORCES_PULL_CENTRES_H
#define SUNDOG_FORCES_PULL_CENTRES_H

#include "core/access.h"
#include "forces/pull/arguments.h"

STAGE_CODE void pull_fail(const pull_arguments *a, pull_fault_cause cause, int first, int second,
                          double value, stage_context context)
{
    const module_fault what = {a->fault, (int)cause, {first, second}, {value, 0}};
    report_module_fault(a->state, what, context_step(context));
}

/* Whether a nearest image is about to be replaced by one that differs along these axes. In a
 * rectangular box that is beyond 0.49 of an edge. */
STAGE_CODE bool image_is_unsure(const periodic_box *box, wide_vec image, unsigned axes)
{
    const float margin = 0.01F;
    const vec3 d = wide_rounded(image);
    const float sure = (0.5F - margin) * box_least_diagonal(box);
    bool is_unsure = false;
    for (int k = vec3_norm2(d) > sure * sure ? 0 : 13; k < 13; k++) {
        const int n[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        const vec3 shift = box_combine(box, vec3_of((float)n[0], (float)n[1], (float)n[2]));
        const float felt2 = vec3_norm2(vec3_select(axes, shift, vec3_of(0, 0, 0)));
        is_unsure |=
            felt2 > 0 && fabsf(vec3_dot(d, shift)) > vec3_norm2(shift) / 2 - margin * felt2;
    }
    return is_unsure;
}

STAGE_CODE wide_vec atom_position(const pull_arguments *a, int slot)
{
    return wide_from(vec4_xyz(a->xq[slot]));
}

/* Cosine weights have one axis. The centre is the phase of the density's first Fourier mode. */
STAGE_CODE double wave_number(const pull_arguments *a, const group_plan *group)
{
    const periodic_box *box = &a->state->box;
    return 2 * PI / (group->axes == 1 ? box->a.x : group->axes == 2 ? box->b.y : box->c.z);
}

STAGE_CODE double phase_at(const pull_arguments *a, const group_plan *group, wide_vec x)
{
    return wave_number(a, group) * wide_at(x, (int)(group->axes / 2));
}

/* An atom at a distance r from the cylinder's axis has the weight (1 - r^2 / R^2)^2. */
typedef struct {
    wide_vec offset; /* from `near` */
    double height, weight;
    wide_vec gradient; /* of the weight */
} cylinder_place;

STAGE_CODE cylinder_place place_in_cylinder(const pull_arguments *a, const pull_member *m,
                                            wide_vec x)
{
    const wide_vec axis = a->coordinates[a->groups[m->group].coordinate].direction;
    const wide_vec offset = wide_separation(&a->state->box, x, a->group_work[m->group].near);
    const double height = wide_dot(offset, axis);
    const wide_vec radial = wide_add_scaled(offset, -height, axis);
    const double inverse2 = 1 / (a->cylinder_radius * a->cylinder_radius);
    const double inside = fmax(1 - wide_dot(radial, radial) * inverse2, 0.0);
    const cylinder_place place = {offset, height, m->weight * inside * inside,
                                  wide_scale(-4 * m->weight * inside * inverse2, radial)};
    return place;
}

/* How far the centre moves with this atom, unless it is a cylinder's. */
STAGE_CODE double share_of(const pull_arguments *a, const pull_member *m, int slot)
{
    const group_plan *group = &a->groups[m->group];
    const group_work *work = &a->group_work[m->group];
    return group->rule != CENTRE_BY_COSINE
               ? m->weight
               : m->weight * cos(phase_at(a, group, atom_position(a, slot)) - work->mean) /
                     work->total_weight;
}

STAGE_CODE void add_to_sums(double *sums, double factor, wide_vec v)
{
    sums[0] += factor * v.x;
    sums[1] += factor * v.y;
    sums[2] += factor * v.z;
}

STAGE_CODE void check_width(const pull_arguments *a, const pull_member *m, wide_vec offset,
                            stage_context context)
{
    const group_plan *group = &a->groups[m->group];
    if (!group->fills_box && image_is_unsure(&a->state->box, offset, group->axes)) {
        if (a->too_wide) {
            a->too_wide[m->group] = 1;
        } else {
            pull_fail(a, PULL_GROUP_TOO_WIDE, m->group, a->atoms.atoms[m->atom], 0, context);
        }
    }
}

STAGE_CODE void sum_member(const pull_arguments *a, const pull_member *m, int slot,
                           stage_context context, double *sums)
{
    const group_plan *group = &a->groups[m->group];
    const wide_vec x = atom_position(a, slot);
    if (context.detail == SUM_MOVES) {
        const double share = share_of(a, m, slot);
        add_to_sums(sums, share, wide_from(vec4_xyz(a->moves[slot])));
        add_to_sums(sums + 3, share * share * m->inverse_mass,
                    wide_along(m->free_axes, wide_of(1, 1, 1)));
    } else if (group->rule == CENTRE_OF_CYLINDER) {
        const cylinder_place place = place_in_cylinder(a, m, x);
        add_to_sums(sums, 1, place.gradient);
        add_to_sums(sums + 3, place.height, place.gradient);
        sums[6] += place.weight;
        sums[7] += place.weight * place.height;
        if (place.weight != 0) {
            check_width(a, m, place.offset, context);
        }
    } else if (group->rule == CENTRE_BY_COSINE) {
        sums[0] += m->weight * cos(phase_at(a, group, x));
        sums[1] += m->weight * sin(phase_at(a, group, x));
    } else {
        const wide_vec near = a->group_work[m->group].near;
        const wide_vec image = wide_nearest_image(&a->state->box, x, near);
        add_to_sums(sums, m->weight, image);
        if (context.detail == SUM_CENTRES && m->weight != 0) {
            check_width(a, m, wide_sub(image, near), context);
        }
    }
}

/* The order of every sum is fixed, so no thread count changes a bit. */
STAGE_CODE void collect_groups(const pull_arguments *a, bool with_anchors)
{
    TEAM_FOR (i, 0, a->group_count * GROUP_SUMS) {
        const group_plan *group = &a->groups[i / GROUP_SUMS];
        const int k = i % GROUP_SUMS;
        double total = 0;
        if (with_anchors && k >= SUM_ANCHOR) {
            const int slot = group->anchor < 0 ? -1 : a->atoms.slots[group->anchor];
            total = slot < 0 ? 0 : wide_at(atom_position(a, slot), k - SUM_ANCHOR);
        } else {
            for (int chunk = group->chunks.first; chunk < group->chunks.end; chunk++) {
                total += a->chunk_sums[(size_t)chunk * GROUP_SUMS + (size_t)k];
            }
        }
        a->group_sums[i] = total;
    }
}

STAGE_CODE const double *sums_of_group(const pull_arguments *a, int g)
{
    return a->group_sums + (size_t)g * GROUP_SUMS;
}

/* After the atoms may have been wrapped or replaced. Otherwise the step before has set `near`. */
STAGE_CODE void take_anchor(const pull_arguments *a, int g)
{
    const bool follows =
        a->groups[g].rule == CENTRE_NEAR_PREVIOUS && a->previous[g].x != UNKNOWN_CENTRE;
    a->group_work[g].near = follows ? a->previous[g] : wide_load(sums_of_group(a, g) + SUM_ANCHOR);
}

STAGE_CODE void take_rough_centre(const pull_arguments *a, int g)
{
    if (a->groups[g].rule == CENTRE_NEAR_PREVIOUS) {
        a->group_work[g].near = wide_load(sums_of_group(a, g));
    }
}

STAGE_CODE void take_centre(const pull_arguments *a, int g, stage_context context)
{
    const group_plan *group = &a->groups[g];
    const double *sums = sums_of_group(a, g);
    group_work *work = &a->group_work[g];
    wide_vec centre = wide_load(sums);
    if (group->rule == CENTRE_BY_COSINE) {
        if (!box_allows_cosine(&a->state->box, group->axes)) {
            pull_fail(a, PULL_BOX_IS_SLANTED, g, 0, 0, context);
        }
        const double radians = atan2(sums[1], sums[0]);
        work->total_weight = sqrt(sums[0] * sums[0] + sums[1] * sums[1]);
        work->mean = radians < 0 ? radians + 2 * PI : radians;
        centre = wide_scale(work->mean / wave_number(a, group),
                            wide_along(group->axes, wide_of(1, 1, 1)));
    }
    work->near = group->rule == CENTRE_NEAR_PREVIOUS ? centre : wide_load(sums + SUM_ANCHOR);
    a->centres[g] = centre;
    if (a->previous && !(context.kind & STEP_EVALUATES)) {
        a->previous[g] = centre;
    }
}

STAGE_CODE void take_cylinder(const pull_arguments *a, int g, stage_context context)
{
    const int c = a->groups[g].coordinate;
    const double *sums = sums_of_group(a, g);
    group_work *work = &a->group_work[g];
    if (!(sums[6] > 0)) {
        pull_fail(a, PULL_CYLINDER_IS_EMPTY, c, 0, 0, context);
    }
    work->total_weight = sums[6] > 0 ? sums[6] : 1;
    work->mean = sums[7] / work->total_weight;
    work->axis_gradient =
        wide_scale(-1 / work->total_weight,
                   wide_add_scaled(wide_load(sums + 3), -work->mean, wide_load(sums)));
    a->centres[g] = wide_add_scaled(work->near, work->mean, a->coordinates[c].direction);
    a->states[c].cylinder_centre = a->centres[g];
}

/* Of a force at the end of an arm. */
STAGE_CODE void add_pull_virial(wide_vec arm, wide_vec force, sum_table sums)
{
    const vec3 r = wide_rounded(arm);
    const vec3 f = wide_rounded(force);
    float upper[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float lower[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    tensor_add_outer(upper, -0.5F, f, r);
    tensor_add_outer(lower, -0.5F, r, f);
    for (int k = 0; k < TENSOR_SIZE; k++) {
        sum_add(sums, SUM_VIRIAL + k, upper[k]);
        if (k >= XY) {
            sum_add(sums, SUM_VIRIAL_SKEW + k - XY, lower[k] - upper[k]);
        }
    }
}

/* A cylinder's weights change with the distance from its axis, so its atoms feel a radial force
 * too. Their arms start at the pulled group. */
STAGE_CODE wide_vec force_on_member(const pull_arguments *a, const pull_member *m, int slot,
                                    stage_context context)
{
    const group_plan *group = &a->groups[m->group];
    const group_work *work = &a->group_work[m->group];
    if (group->rule != CENTRE_OF_CYLINDER) {
        return wide_scale(share_of(a, m, slot), work->force);
    }
    const coordinate_plan *plan = &a->coordinates[group->coordinate];
    const cylinder_place place = place_in_cylinder(a, m, atom_position(a, slot));
    const wide_vec force =
        wide_scale(-a->coordinate_work[group->coordinate].push / work->total_weight,
                   wide_add_scaled(wide_scale(place.weight, plan->direction),
                                   place.height - work->mean, place.gradient));
    if (context.kind & STEP_VIRIAL) {
        add_pull_virial(wide_add_scaled(place.offset,
                                        -work->mean - a->states[group->coordinate].value,
                                        plan->direction),
                        force, context.sums);
    }
    return force;
}

#endif
