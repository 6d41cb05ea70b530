/* Constraints in chains and rings, which may cross domains. They are solved before the update, in
 * the rounds of physics/chains.h. `work` holds each chained atom's move so far and its inverse
 * mass, and in each round its emptied force collects the impulses. */
#ifndef SUNDOG_STAGES_CHAINS_H
#define SUNDOG_STAGES_CHAINS_H

#include "physics/chains.h"
#include "stages/descent.h"
#include "stages/update.h"

STAGE_CODE bool is_chained(const local_system *s, int group)
{
    return group < s->state->search.groups &&
           s->tables.shapes[s->groups[group].kind].form == GROUP_CHAINED;
}

/* For each group: the unconstrained move. With a detail, that of the second solution in a step with
 * friction. */
STAGE_CODE void stage_start_chains(const local_system *s, int index, stage_context context)
{
    group_atoms g;
    if (!is_chained(s, index) || !load_group(s, index, &g)) {
        return;
    }
    const int slot = g.at.slot[0];
    const float dt = s->dynamics.dt;
    vec3 move = take_force(s, slot);
    if (step_detail(context.kind)) {
        s->kicked[slot] = unless_frozen(g.v[0], vec3_scale(1 / dt, vec4_xyz(s->work[slot])));
        move = vec3_scale(dt, langevin_travel(s, &g, 0, s->kicked[slot]));
    } else if (context.kind & STEP_DESCEND) {
        move = descent_move(s, &g, 0);
    } else if (!(context.kind & STEP_STILL)) {
        move = vec3_scale(dt, kick_atom(s, &g, 0, context.kind));
    } else if (s->dynamics.lincs.is_exact) {
        move = unless_frozen(g.v[0], move);
    }
    s->work[slot] = vec4_of(move, g.frozen ? 0 : 1 / g.shape->mass[0]);
}

typedef struct {
    float virial[TENSOR_SIZE];
    float error2, worst_error; /* relative, in a round that measures */
} chain_sums;

STAGE_CODE void mend_constraint(const local_system *s, int at, stage_context context,
                                chain_sums *sums)
{
    const unsigned round = step_detail(context.kind);
    const local_term term = s->terms[at];
    const float length = s->tables.parameters[term.parameters].harmonic.rest;
    const vec3 bond =
        box_separation(&s->state->box, position_of(s, term.slot[1]), position_of(s, term.slot[0]));
    const vec4 first = s->work[term.slot[0]];
    const vec4 second = s->work[term.slot[1]];
    const bool projects = context.kind & STEP_STILL;
    if (round & ROUND_MEASURES) {
        const vec3 change = vec3_sub(vec4_xyz(second), vec4_xyz(first));
        sums->error2 = constraint_error2(length, projects ? bond : vec3_add(bond, change));
        sums->worst_error = first.w + second.w > 0 ? constraint_badness(sqrtf(sums->error2)) : 0;
        return;
    }
    const chain_output out =
        round & ROUND_RELAXES
            ? chain_relax(projects, length, bond, first, second)
            : chain_correct(&s->dynamics.lincs, round, length, bond, first, second, &s->aims[at]);
    force_add(&context.f[term.slot[0]], out.impulse);
    force_add(&context.f[term.slot[1]], vec3_scale(-1, out.impulse));
    tensor_add_outer(sums->virial, 0.5F / (s->dynamics.dt * s->dynamics.dt),
                     lincs_virial_arm(length, bond), out.impulse);
    if (out.turned_far && !(context.kind & STEP_DESCEND)) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
}

/* For each constraint. The detail says what kind of round it is. */
STAGE_CODE void stage_mend_chains(const local_system *s, int index, stage_context context)
{
    const unsigned round = step_detail(context.kind);
    const int at = term_among(s, round & ROUND_OF_TRIANGLES ? TERM_TRIANGLE_SIDE : TERM_CONSTRAINT,
                              TERM_SITE, index);
    chain_sums sums = {{0, 0, 0, 0, 0, 0}, 0, 0};
    if (at >= 0) {
        mend_constraint(s, at, context, &sums);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(&context.sums[SUM_VIRIAL], sums.virial);
        team_add(&context.sums[SUM_CONSTRAINT_ERROR], sums.error2);
    }
    if (context.kind & STEP_DESCEND && round & ROUND_MEASURES) {
        team_raise(&s->state->worst_constraint, sums.worst_error);
    }
}

/* For each group, after each round. */
STAGE_CODE void stage_move_chains(const local_system *s, int index, stage_context context)
{
    if (is_chained(s, index)) {
        const int slot = s->groups[index].slot[0];
        const vec4 work = s->work[slot];
        const vec3 move = vec3_add_scaled(vec4_xyz(work), work.w, take_force(s, slot));
        s->work[slot] =
            vec4_of(s->dynamics.lincs.is_exact ? unless_frozen(s->v[slot], move) : move, work.w);
    }
    (void)context;
}

#endif
