/* Leap-frog, with or without friction. One thread integrates a group, constrains it, clears its
 * forces and sums its share of the kinetic energy and the constraint virial. */
#ifndef SUNDOG_INTEGRATE_UPDATE_H
#define SUNDOG_INTEGRATE_UPDATE_H

#include "constraints/update_groups.h"
#include "physics/thermostats.h"

typedef struct {
    local_system s;
    /* The rest is for friction. */
    bool has_friction;
    heat_bath bath;
    vec4 *kicked; /* for each home slot: a coupled atom's velocity before the friction */
    vec4 *moves;  /* for each home slot, in a trial */
} update_arguments;

extern const stage update_stage, langevin_stage, propose_stage, predict_stage;

typedef struct {
    float mass[GROUP_MAX_ATOMS];
    vec3 after[GROUP_MAX_ATOMS]; /* velocities */
    float virial[TENSOR_SIZE];
    float constraint_error2, constraint_slope;
} group_motion;

/* The velocity after the force and the coupling, before any constraint. */
STAGE_CODE vec3 kick_atom(const local_system *s, const group_atoms *g, int k, step_kind kind)
{
    const velocity_scaling *by = &s->state->scaling;
    const int group = groups_unpacked(g->v[k].w).thermostat;
    const float mass = g->shape->mass[k];
    const vec3 before = vec4_xyz(g->v[k]);
    const float drag = kind & STEP_SCALES_VELOCITIES ? by->drag[group] : 0;
    const float scale = kind & STEP_SCALES_VELOCITIES ? by->scale[group] - drag : 1;
    vec3 after =
        vec3_add_scaled(vec3_scale(scale, before), mass > 0 ? s->dynamics.dt / mass : 0, g->f[k]);
    if (kind & STEP_STRAINS) {
        after = vec3_sub(after,
                         vec3_of(vec3_dot(by->strain[0], before), vec3_dot(by->strain[1], before),
                                 vec3_dot(by->strain[2], before)));
    }
    return unless_frozen(g->v[k],
                         kind & STEP_SCALES_VELOCITIES ? vec3_scale(1 / (1 + drag), after) : after);
}

/* The mean velocity of a step that friction and noise act in the middle of. */
STAGE_CODE vec3 langevin_travel(const update_arguments *a, const group_atoms *g, int k, vec3 kicked,
                                stage_context context)
{
    const local_system *s = &a->s;
    const float mass = g->shape->mass[k];
    const thermostat_group group =
        heat_bath_group(&a->bath, groups_unpacked(g->v[k].w).thermostat, context_time(context));
    if (!(mass > 0 && group.tau > 0)) {
        return kicked;
    }
    random_stream noise = random_start(a->bath.seed, context_step(context), RANDOM_FRICTION,
                                       s->tags[g->at.slot[k]].id);
    const vec3 after = langevin_kick(kicked, expf(-s->dynamics.dt / (float)group.tau),
                                     (float)group.temperature, mass, &noise);
    return unless_frozen(g->v[k], vec3_scale(0.5F, vec3_add(kicked, after)));
}

/* A coupled atom's move before its constraints. With a detail, that of the second solution in a
 * step with friction. */
STAGE_CODE void propose_group(const update_arguments *a, const group_atoms *g,
                              stage_context context)
{
    const local_system *s = &a->s;
    const float dt = s->dynamics.dt;
    if (context.detail) {
        const int slot = g->at.slot[0];
        const vec3 kicked = unless_frozen(g->v[0], vec3_scale(1 / dt, vec4_xyz(s->work[slot])));
        a->kicked[slot] = vec4_of(kicked, 0);
        propose_move(s, g, vec3_scale(dt, langevin_travel(a, g, 0, kicked, context)));
    } else {
        propose_move(s, g, vec3_scale(dt, kick_atom(s, g, 0, context.kind)));
    }
}

/* Finds the mean velocities of the step, and stores nothing. Returns whether a constraint has
 * turned far. */
STAGE_CODE bool plan_travel(const update_arguments *a, const group_atoms *g, stage_context context,
                            bool has_friction, group_motion *motion, vec3 *travel)
{
    const local_system *s = &a->s;
    FOR_ATOMS (k, g->atoms) {
        motion->mass[k] = g->shape->mass[k];
        travel[k] = kick_atom(s, g, k, context.kind);
    }
    constraint_output fixed = constrain_travel(s, g, travel);
    add_constraint_virial(s, g, &fixed, motion->virial);
    motion->constraint_slope = context.kind & STEP_VIRIAL ? constraint_slope(s, g, &fixed) : 0;
    FOR_ATOMS (k, g->atoms) {
        motion->after[k] = travel[k];
    }
    if (has_friction) {
        if (g->shape->form == GROUP_COUPLED) {
            motion->after[0] = vec4_xyz(a->kicked[g->at.slot[0]]);
        }
        FOR_ATOMS (k, g->atoms) {
            travel[k] = langevin_travel(a, g, k, motion->after[k], context);
        }
        fixed = constrain_travel(s, g, travel);
        FOR_ATOMS (k, g->atoms) {
            motion->after[k] = vec3_sub(vec3_scale(2, travel[k]), motion->after[k]);
        }
    }
    motion->constraint_error2 = fixed.error2;
    return fixed.turned_far;
}

STAGE_CODE void advance_group(const update_arguments *a, const group_atoms *g,
                              stage_context context, bool has_friction, group_motion *motion)
{
    const local_system *s = &a->s;
    vec3 travel[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    if (plan_travel(a, g, context, has_friction, motion, travel)) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
    const int wild = store_group(s, g, travel, motion->after, s->v);
    if (wild >= 0) {
        report_fault(s->state, FAULT_BLOW_UP, s->tags[wild].id, context_step(context));
    }
}

STAGE_CODE void sum_momentum(const local_system *s, const group_atoms *g,
                             const group_motion *motion, sum_table sums)
{
    for (int group = 0; group < s->dynamics.com_group_count; group++) {
        vec3 momentum = vec3_of(0, 0, 0);
        FOR_ATOMS (k, g->atoms) {
            const float mass = groups_unpacked(g->v[k].w).com == group ? motion->mass[k] : 0;
            momentum = vec3_add_scaled(momentum, mass, motion->after[k]);
        }
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            team_add(sums, s->sum_momentum + 3 * group + axis, vec3_at(momentum, axis));
        }
    }
}

/* The mean of the two half steps. */
STAGE_CODE void add_kinetic_tensor(float tensor[TENSOR_SIZE], float mass, vec3 before, vec3 after)
{
    tensor_add_outer(tensor, mass / 4, before, before);
    tensor_add_outer(tensor, mass / 4, after, after);
}

STAGE_CODE void sum_kinetic(const local_system *s, const group_atoms *g, const group_motion *motion,
                            sum_table sums)
{
    float kinetic[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    FOR_ATOMS (k, g->atoms) {
        add_kinetic_tensor(kinetic, motion->mass[k], vec4_xyz(g->v[k]), motion->after[k]);
    }
    team_add_tensor(sums, SUM_KINETIC, kinetic);
    for (int group = 0; group < s->dynamics.thermostat_group_count; group++) {
        float before = 0;
        float after = 0;
        FOR_ATOMS (k, g->atoms) {
            const float half_mass =
                groups_unpacked(g->v[k].w).thermostat == group ? motion->mass[k] / 2 : 0;
            before += half_mass * vec3_norm2(vec4_xyz(g->v[k]));
            after += half_mass * vec3_norm2(motion->after[k]);
        }
        team_add(sums, SUM_GROUP_KINETIC + 2 * group, before);
        team_add(sums, SUM_GROUP_KINETIC + 2 * group + 1, after);
    }
}

STAGE_CODE void update_one_group(const update_arguments *a, int index, stage_context context,
                                 bool has_friction)
{
    const local_system *s = &a->s;
    group_motion motion = {{0}, {{0, 0, 0}}, {0}, 0, 0};
    group_atoms g;
    if (load_group(s, index, &g)) {
        advance_group(a, &g, context, has_friction, &motion);
    }
    if (context.kind & STEP_KINETIC) {
        sum_kinetic(s, &g, &motion, context.sums);
        sum_momentum(s, &g, &motion, context.sums);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(context.sums, SUM_VIRIAL, motion.virial);
        team_add(context.sums, SUM_CONSTRAINT_ERROR, motion.constraint_error2);
        sum_add(context.sums, SUM_CONSTRAINT_SLOPE, motion.constraint_slope);
    }
}

/* For each group. */
STAGE_CODE void stage_update(const update_arguments *a, int index, stage_context context)
{
    update_one_group(a, index, context, false);
}

/* For each group, instead. */
STAGE_CODE void stage_langevin(const update_arguments *a, int index, stage_context context)
{
    update_one_group(a, index, context, true);
}

#endif
