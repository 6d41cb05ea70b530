/* The forces that hold constrained coordinates at their references.
 *
 * A trial of the update says where the centres would go. SHAKE on the centres then finds the forces
 * that bring them to their targets, as if the atoms were free. That is exact if the groups hold
 * whole sets of constrained atoms. Otherwise the other constraints take up a part of each force,
 * and more rounds follow. They are mixed as by Anderson (J. ACM 12, 547, 1965), which is exact for
 * a linear response once it has had a round for each constraint. */
#ifndef SUNDOG_FORCES_PULL_CONSTRAINTS_H
#define SUNDOG_FORCES_PULL_CONSTRAINTS_H

#include "forces/pull/coordinates.h"

enum { MOST_SWEEPS = 1000 };
#define SWEEP_TOLERANCE 1e-10 /* nm */
#define TRIAL_NOISE 2e-7      /* nm: a smaller effect may be the rounding of constrained moves */
#define NONLINEARITY 0.02     /* the share of an effect that it may account for */
#define MOST_UNMET 1e-3       /* nm, in the last of several trials */

STAGE_CODE void take_trial(const pull_arguments *a, int g)
{
    a->group_work[g].move = wide_load(sums_of_group(a, g));
    a->group_work[g].inverse_mass = wide_load(sums_of_group(a, g) + 3);
}

/* How far a unit of the coordinate's force moves one of its two groups. */
STAGE_CODE wide_vec response_of(const pull_arguments *a, int c, int k)
{
    const coordinate_plan *plan = &a->coordinates[c];
    return wide_scale(
        (k == 0 ? -1 : 1) * a->dt * a->dt,
        wide_times(a->group_work[plan->groups[k]].inverse_mass,
                   wide_along(plan->axes, wide_from(a->coordinate_work[c].gradient[0]))));
}

/* In nm for a unit of force, along this gradient. */
STAGE_CODE double compliance_of(const pull_arguments *a, int c, vec3 gradient)
{
    return wide_dot(wide_from(gradient), wide_sub(response_of(a, c, 1), response_of(a, c, 0)));
}

STAGE_CODE wide_vec moved_link(const pull_arguments *a, int c)
{
    const coordinate_plan *plan = &a->coordinates[c];
    const wide_vec change =
        wide_sub(a->group_work[plan->groups[1]].move, a->group_work[plan->groups[0]].move);
    return wide_add_scaled(a->states[c].links[0], 1, wide_along(plan->axes, change));
}

/* Of the target from the value after the moves. `compliance` may be NULL. */
STAGE_CODE double deviation_of(const pull_arguments *a, int c, double *compliance)
{
    const wide_vec links[PULL_MOST_LINKS] = {moved_link(a, c), {0, 0, 0}, {0, 0, 0}};
    vec3 gradient[PULL_MOST_LINKS];
    const double value = measure(&a->coordinates[c], links, gradient);
    if (compliance) {
        *compliance = compliance_of(a, c, gradient[0]);
    }
    return a->states[c].reference - value;
}

/* One step of Newton's method. Returns the deviation that it found. */
STAGE_CODE double shake_coordinate(const pull_arguments *a, int c)
{
    group_work *from = &a->group_work[a->coordinates[c].groups[0]];
    group_work *to = &a->group_work[a->coordinates[c].groups[1]];
    double compliance = 0;
    const double off = deviation_of(a, c, &compliance);
    const double push = compliance > 0 ? off / compliance : 0;
    from->move = wide_add_scaled(from->move, push, response_of(a, c, 0));
    to->move = wide_add_scaled(to->move, push, response_of(a, c, 1));
    a->coordinate_work[c].push += push;
    return fabs(off);
}

STAGE_CODE void shake_centres(const pull_arguments *a, stage_context context)
{
    double worst = INFINITY;
    int culprit = 0;
    for (int sweep = 0; sweep < MOST_SWEEPS && worst > SWEEP_TOLERANCE; sweep++) {
        worst = 0;
        for (int i = 0; i < a->constraint_count; i++) {
            const double off = shake_coordinate(a, a->constraints[i]);
            culprit = off <= worst ? culprit : a->constraints[i];
            worst = off <= worst ? worst : off;
        }
    }
    if (!(worst <= fmax(a->constraint_tolerance, SWEEP_TOLERANCE))) {
        pull_fail(a, PULL_CONSTRAINT_UNMET, culprit, 0, 0, context);
        for (int i = 0; i < a->constraint_count; i++) {
            a->coordinate_work[a->constraints[i]].push = 0;
        }
    }
}

/* Of two rows of secants, by how far those forces would move free atoms. */
STAGE_CODE double effect_overlap(const pull_arguments *a, const secant *first, const secant *second)
{
    double sum = 0;
    for (int i = 0; i < a->constraint_count; i++) {
        const int c = a->constraints[i];
        const double compliance = compliance_of(a, c, a->coordinate_work[c].gradient[0]);
        sum += compliance * compliance * first[i].effect * second[i].effect;
    }
    return sum;
}

STAGE_CODE secant *secants_of_round(const pull_arguments *a, int round)
{
    return a->secants + (size_t)round * (size_t)a->constraint_count;
}

/* Takes out of a row what so many rows of the basis explain. Their effects are orthogonal. */
STAGE_CODE void subtract_known(const pull_arguments *a, secant *row, int count)
{
    for (int k = 0; k < count; k++) {
        const secant *known = secants_of_round(a, a->rounds + k);
        const double share = effect_overlap(a, known, row) / effect_overlap(a, known, known);
        for (int i = 0; i < a->constraint_count; i++) {
            row[i].cause -= share * known[i].cause;
            row[i].effect -= share * known[i].effect;
        }
    }
}

/* The response is not quite linear, so the newest rounds come first, and one that adds little to
 * them is left out. Returns the number of rows. */
STAGE_CODE int find_basis(const pull_arguments *a)
{
    int count = 0;
    for (int round = a->round - 1; round >= 0 && count < a->constraint_count; round--) {
        secant *row = secants_of_round(a, a->rounds + count);
        for (int i = 0; i < a->constraint_count; i++) {
            row[i] = secants_of_round(a, round)[i];
        }
        const double least = TRIAL_NOISE + NONLINEARITY * sqrt(effect_overlap(a, row, row));
        subtract_known(a, row, count);
        count += effect_overlap(a, row, row) > least * least;
    }
    return count;
}

/* What the earlier rounds have shown replaces SHAKE's guess, as far as it reaches. A round leaves
 * what it applied and what SHAKE asked for, which the next turns into a secant. */
STAGE_CODE void mix_rounds(const pull_arguments *a)
{
    secant *last = secants_of_round(a, int_max(a->round - 1, 0));
    secant *own = secants_of_round(a, a->round);
    for (int i = 0; i < a->constraint_count; i++) {
        const secant asked = {0, a->coordinate_work[a->constraints[i]].push};
        last[i].effect -= asked.effect;
        own[i] = asked;
    }
    subtract_known(a, own, find_basis(a));
    for (int i = 0; i < a->constraint_count; i++) {
        coordinate_work *work = &a->coordinate_work[a->constraints[i]];
        const secant done = {own[i].effect - own[i].cause, work->push};
        own[i] = done;
        work->push = done.cause;
    }
}

/* For one thread. All pushes are zero. */
STAGE_CODE void solve_constraints(const pull_arguments *a, stage_context context)
{
    for (int i = 0; i < a->constraint_count; i++) {
        const int c = a->constraints[i];
        a->states[c].reference = reference_at(a, c, a->steps_to_target, context);
        if (a->round > 0 && a->round == a->rounds - 1 &&
            !(fabs(deviation_of(a, c, NULL)) < fmax(a->constraint_tolerance, MOST_UNMET))) {
            pull_fail(a, PULL_CONSTRAINT_UNMET, c, 0, 0, context);
        }
    }
    shake_centres(a, context);
    if (a->rounds > 1) {
        mix_rounds(a);
    }
    for (int i = 0; i < a->constraint_count; i++) {
        const int c = a->constraints[i];
        check_link(a, c, 0, moved_link(a, c), context);
        a->states[c].force += a->coordinate_work[c].push;
    }
}

#endif
