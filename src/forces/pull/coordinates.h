/* From centres to the coordinates' values and potentials, and from their forces back to centres. */
#ifndef SUNDOG_FORCES_PULL_COORDINATES_H
#define SUNDOG_FORCES_PULL_COORDINATES_H

#include "forces/pull/centres.h"
#include "physics/angles.h"

/* Into [-pi, pi). */
STAGE_CODE double wrapped_angle(double radians)
{
    return radians - 2 * PI * floor(radians / (2 * PI) + 0.5);
}

/* An external potential has none. */
STAGE_CODE double reference_at(const pull_arguments *a, int c, int steps_later,
                               stage_context context)
{
    const coordinate_plan *plan = &a->coordinates[c];
    const double reference =
        plan->reference + plan->rate * (context_time(context) + steps_later * a->dt);
    const bool is_bend = plan->geometry == PULL_ANGLE || plan->geometry == PULL_ANGLE_AXIS;
    /* The input's single precision may put 180 degrees a little beyond pi. */
    if (((is_bend || plan->geometry == PULL_DISTANCE) && reference < 0) ||
        (is_bend && reference > PI + 1e-6)) {
        pull_fail(a, PULL_REFERENCE_IMPOSSIBLE, c, 0, reference, context);
    }
    return plan->geometry == PULL_DIHEDRAL ? wrapped_angle(reference) : reference;
}

/* Its axis goes through the pulled group. Along that, its atoms are sought where the potential
 * wants them, or else around the centre of their whole group. */
STAGE_CODE void aim_cylinder(const pull_arguments *a, int g, stage_context context)
{
    const int c = a->groups[g].coordinate;
    const coordinate_plan *plan = &a->coordinates[c];
    const wide_vec pulled = a->centres[plan->groups[1]];
    const double distance =
        plan->type == PULL_EXTERNAL_POTENTIAL
            ? wide_dot(plan->direction,
                       wide_separation(&a->state->box, pulled, a->centres[plan->whole_group]))
            : reference_at(a, c, 0, context);
    a->group_work[g].near = wide_add_scaled(pulled, -distance, plan->direction);
}

STAGE_CODE wide_vec link_end(const pull_arguments *a, const coordinate_plan *plan, int k)
{
    return a->groups[plan->groups[k]].rule == CENTRE_NONE ? plan->origin
                                                          : a->centres[plan->groups[k]];
}

/* AWH treats a direction as periodic. */
STAGE_CODE void check_link(const pull_arguments *a, int c, int k, wide_vec link,
                           stage_context context)
{
    const coordinate_plan *plan = &a->coordinates[c];
    const bool is_periodic =
        plan->geometry == PULL_DIRECTION_PERIODIC ||
        (plan->geometry == PULL_DIRECTION && plan->type == PULL_EXTERNAL_POTENTIAL);
    if (!is_periodic && image_is_unsure(&a->state->box, link, plan->felt_axes)) {
        pull_fail(a, PULL_LINK_TOO_LONG, c, k, wide_norm(link), context);
    }
}

/* direction-periodic takes the image nearest to the reference. */
STAGE_CODE wide_vec find_link(const pull_arguments *a, int c, int k, stage_context context)
{
    const coordinate_plan *plan = &a->coordinates[c];
    const periodic_box *box = &a->state->box;
    const bool follows = plan->geometry == PULL_DIRECTION_PERIODIC;
    const wide_vec from = link_end(a, plan, 2 * k);
    const wide_vec near =
        wide_add_scaled(from, follows ? a->states[c].reference : 0, plan->direction);
    const wide_vec link =
        wide_sub(wide_nearest_image(box, link_end(a, plan, 2 * k + 1), near), from);
    check_link(a, c, k, link, context);
    a->coordinate_work[c].arms[k] = wide_rounded(wide_along(plan->arm_axes, link));
    return wide_along(plan->axes, link);
}

STAGE_CODE double measure_angle(const coordinate_plan *plan, const wide_vec *links, vec3 *gradient)
{
    const bool is_bend = plan->geometry != PULL_DIHEDRAL;
    const float sense = is_bend ? -1.0F : 1.0F; /* of the first link, in physics/angles.h */
    const vec3 d[PULL_MOST_LINKS] = {
        vec3_scale(sense, wide_rounded(links[0])),
        wide_rounded(plan->geometry == PULL_ANGLE_AXIS ? plan->direction : links[1]),
        wide_rounded(links[2])};
    const angle found = is_bend ? angle_of_bend(d) : angle_of_twist(d);
    for (int k = 0; k < PULL_MOST_LINKS; k++) {
        gradient[k] = vec3_scale(k == 0 ? sense : 1, found.gradient[k]);
    }
    return fmin(fmax((double)angle_radians(found.sine, found.cosine), -PI), PI);
}

/* A link of no length has no direction, and passes on no force. */
STAGE_CODE double measure(const coordinate_plan *plan, const wide_vec *links, vec3 *gradient)
{
    if (plan->geometry == PULL_ANGLE || plan->geometry == PULL_ANGLE_AXIS ||
        plan->geometry == PULL_DIHEDRAL) {
        return measure_angle(plan, links, gradient);
    }
    const bool is_relative = plan->geometry == PULL_DIRECTION_RELATIVE;
    const wide_vec along = is_relative                       ? links[1]
                           : plan->geometry == PULL_DISTANCE ? links[0]
                                                             : plan->direction;
    const double length = wide_norm(along);
    const double scale = length > 0 ? 1 / length : 0;
    const wide_vec unit = wide_scale(scale, along);
    const double value = wide_dot(unit, links[0]);
    gradient[0] = wide_rounded(unit);
    if (is_relative) {
        gradient[1] = wide_rounded(wide_scale(scale, wide_add_scaled(links[0], -value, unit)));
    }
    return value;
}

STAGE_CODE void find_value(const pull_arguments *a, int c, stage_context context)
{
    const coordinate_plan *plan = &a->coordinates[c];
    coordinate_state *state = &a->states[c];
    state->reference = reference_at(a, c, 0, context);
    for (int k = 0; k < plan->link_count; k++) {
        state->links[k] = find_link(a, c, k, context);
    }
    if (plan->link_count > 0) {
        state->value = measure(plan, state->links, a->coordinate_work[c].gradient);
    }
}

STAGE_CODE void find_transformed_value(const pull_arguments *a, int c, stage_context context)
{
    const index_range nodes = a->coordinates[c].nodes;
    for (int n = nodes.first; n < nodes.end; n++) {
        const expression_node *node = &a->nodes[n];
        a->results[n] =
            node_operand_count(node->kind) > 0 ? node_evaluate(node, a->results)
            : node->kind == NODE_COORDINATE
                ? result_of(a->states[node->operands[0]].value, 0, 0)
                : result_of(node->kind == NODE_TIME ? context_time(context) : node->constant, 0, 0);
    }
    a->states[c].value = a->results[nodes.end - 1].value;
    if (!isfinite(a->states[c].value)) {
        pull_fail(a, PULL_NOT_FINITE, c, 0, 0, context);
        a->states[c].value = 0;
    }
}

/* Every potential is its force constant times a function of the value. */
STAGE_CODE void find_potential(const pull_arguments *a, int c, stage_context context)
{
    const coordinate_plan *plan = &a->coordinates[c];
    coordinate_state *state = &a->states[c];
    const double off = plan->geometry == PULL_DIHEDRAL
                           ? wrapped_angle(state->value - state->reference)
                           : state->value - state->reference;
    const bool is_spring = plan->type == PULL_UMBRELLA ||
                           (plan->type == PULL_FLAT_BOTTOM && off > 0) ||
                           (plan->type == PULL_FLAT_BOTTOM_HIGH && off < 0);
    const bool is_linear = plan->type == PULL_CONSTANT_FORCE;
    const double shape = is_linear ? state->value : is_spring ? off * off / 2 : 0;
    const double lambda = a->has_lambda ? lambda_now(&a->lambda, LAMBDA_RESTRAINT, context) : 0;
    const double k = plan->k + lambda * (plan->k_b - plan->k);
    state->force = is_linear ? -k : is_spring ? -k * off : 0;
    if (context.kind & STEP_VIRIAL && a->is_first_rank) {
        sum_add(context.sums, a->energy_sum, (float)(k * shape));
        if (a->has_lambda) {
            sum_add(context.sums, a->lambda.first_sum + ALCHEMY_LINEAR + LAMBDA_RESTRAINT,
                    (float)((plan->k_b - plan->k) * shape));
        }
    }
}

/* Passes a transformation's force on to the coordinates in its expression. */
STAGE_CODE void apply_chain_rule(const pull_arguments *a, int c, stage_context context)
{
    const index_range nodes = a->coordinates[c].nodes;
    a->results[nodes.end - 1].weight = a->states[c].force;
    for (int n = nodes.end - 1; n >= nodes.first; n--) {
        const node_result own = a->results[n];
        node_pass_back(&a->nodes[n], &own, a->results);
        if (a->nodes[n].kind == NODE_COORDINATE && isfinite(own.weight)) {
            a->states[a->nodes[n].operands[0]].force += own.weight;
        } else if (a->nodes[n].kind == NODE_COORDINATE) {
            pull_fail(a, PULL_NOT_FINITE, c, 0, 0, context);
        }
    }
}

/* On the second group of a link; the first gets the opposite. */
STAGE_CODE wide_vec force_on_link(const pull_arguments *a, int c, int k)
{
    const coordinate_plan *plan = &a->coordinates[c];
    const coordinate_work *work = &a->coordinate_work[c];
    const wide_vec gradient = wide_along(plan->axes, wide_from(work->gradient[k]));
    return wide_scale(work->push,
                      plan->geometry == PULL_CYLINDER
                          ? wide_sub(gradient, a->group_work[plan->groups[0]].axis_gradient)
                          : gradient);
}

STAGE_CODE void find_group_force(const pull_arguments *a, int g)
{
    wide_vec force = wide_of(0, 0, 0);
    for (int use = a->groups[g].uses.first; use < a->groups[g].uses.end; use++) {
        const int k = a->uses[use] % PULL_MOST_COORDINATE_GROUPS;
        force =
            wide_add_scaled(force, k % 2 ? 1 : -1,
                            force_on_link(a, a->uses[use] / PULL_MOST_COORDINATE_GROUPS, k / 2));
    }
    a->group_work[g].force = force;
}

/* A cylinder's is summed over its atoms. As in GROMACS, direction-periodic has none, since its link
 * grows without end. */
STAGE_CODE void add_coordinate_virial(const pull_arguments *a, int c, sum_table sums)
{
    const coordinate_plan *plan = &a->coordinates[c];
    if (plan->geometry != PULL_CYLINDER && plan->geometry != PULL_DIRECTION_PERIODIC) {
        for (int k = 0; k < plan->link_count; k++) {
            add_pull_virial(wide_from(a->coordinate_work[c].arms[k]), force_on_link(a, c, k), sums);
        }
    }
}

#endif
