/* The forces that hold constrained coordinates at their references.
 *
 * A trial of the update says where the centres would go. SHAKE on the centres then finds the forces
 * that bring them to their targets, as if the atoms were free. That is exact if the groups hold
 * whole sets of constrained atoms. Otherwise the other constraints take up a part of each force,
 * and more rounds follow, which are over-relaxed by the secant rule (Barzilai and Borwein, IMA J.
 * Numer. Anal. 8, 141, 1988). */
#ifndef SUNDOG_FORCES_PULL_CONSTRAINTS_H
#define SUNDOG_FORCES_PULL_CONSTRAINTS_H

#include "forces/pull/coordinates.h"

enum { MOST_SWEEPS = 1000, MOST_RELAXATION = 50 };
#define SWEEP_TOLERANCE 1e-10 /* nm */
#define TRIAL_NOISE 3e-8      /* nm, from the rounding of constrained moves */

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

/* One step of Newton's method. Returns the deviation that it found. */
STAGE_CODE double shake_coordinate(const pull_arguments *a, int c)
{
    const coordinate_plan *plan = &a->coordinates[c];
    group_work *from = &a->group_work[plan->groups[0]];
    group_work *to = &a->group_work[plan->groups[1]];
    const wide_vec links[PULL_MOST_LINKS] = {
        wide_add_scaled(a->states[c].links[0], 1,
                        wide_along(plan->axes, wide_sub(to->move, from->move))),
        {0, 0, 0},
        {0, 0, 0}};
    vec3 gradient[PULL_MOST_LINKS];
    const double off = a->states[c].reference - measure(plan, links, gradient);
    const double compliance = compliance_of(a, c, gradient[0]);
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

/* The last round's pushes left this round's to do, which shows what share of them took effect. */
STAGE_CODE double find_relaxation(const pull_arguments *a)
{
    double asked = 0;
    double achieved = 0;
    double largest = 0;
    for (int i = 0; i < a->constraint_count; i++) {
        const coordinate_work *work = &a->coordinate_work[a->constraints[i]];
        const double move =
            work->last_push * compliance_of(a, a->constraints[i], work->gradient[0]);
        asked += move * work->last_push;
        achieved += move * (work->last_push - work->push);
        largest = fmax(largest, fabs(move));
    }
    return largest > TRIAL_NOISE && achieved > 0
               ? fmin(*a->relaxation * asked / achieved, (double)MOST_RELAXATION)
               : 1;
}

/* For one thread. All pushes are zero. */
STAGE_CODE void solve_constraints(const pull_arguments *a, bool over_relaxes, stage_context context)
{
    for (int i = 0; i < a->constraint_count; i++) {
        const int c = a->constraints[i];
        a->states[c].reference = reference_at(a, c, a->steps_to_target, context);
    }
    shake_centres(a, context);
    *a->relaxation = over_relaxes ? find_relaxation(a) : 1;
    for (int i = 0; i < a->constraint_count; i++) {
        coordinate_work *work = &a->coordinate_work[a->constraints[i]];
        work->last_push = work->push;
        work->push *= *a->relaxation;
        a->states[a->constraints[i]].force += work->push;
    }
}

#endif
