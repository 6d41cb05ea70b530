/* What the solvers of coupled constraints share: a constraint's bond, and what its impulses add to
 * a step's sums. */
#ifndef SUNDOG_CONSTRAINTS_LINCS_SUMS_H
#define SUNDOG_CONSTRAINTS_LINCS_SUMS_H

#include "core/access.h"
#include "physics/lincs.h"

STAGE_CODE vec3 constraint_bond(const local_system *s, int slot, const constraint_end *end)
{
    return box_separation(&s->state->box, position_of(s, end->partner), position_of(s, slot));
}

STAGE_CODE bool takes_part(unsigned round, const constraint_end *end)
{
    return !(round & ROUND_OF_TRIANGLES) || end->type == TERM_TRIANGLE_SIDE;
}

typedef struct {
    float virial[TENSOR_SIZE];
    float slope; /* as constraint_slope gives it */
} lincs_sums;

STAGE_CODE void add_sums(const local_system *s, const constraint_end *end, vec3 impulse,
                         lincs_sums *sums)
{
    const term_parameters *p = &s->tables.parameters[end->parameters];
    const float rate2 = 1 / (s->dynamics.dt * s->dynamics.dt);
    tensor_add_outer(sums->virial, 0.5F * rate2,
                     lincs_virial_arm(p->constraint.length, end->direction), impulse);
    sums->slope -= p->constraint.change * vec3_dot(end->direction, impulse) * rate2;
}

/* For a whole team. */
STAGE_CODE void hand_in_sums(sum_table totals, const lincs_sums *sums)
{
    team_add_tensor(totals, SUM_VIRIAL, sums->virial);
    sum_add(totals, SUM_CONSTRAINT_SLOPE, sums->slope);
}

#endif
