/* Leap-frog. One thread integrates a group, constrains it, clears its forces and sums its share of
 * the kinetic energy and the constraint virial. */
#ifndef SUNDOG_STAGES_UPDATE_H
#define SUNDOG_STAGES_UPDATE_H

#include "stages/access.h"

/* In nm. An atom that would move farther in one step has blown up. */
#define LONGEST_STEP 1.0F

// NOLINTBEGIN(bugprone-macro-parentheses): k is declared here
#define FOR_ATOMS(k, atoms)                                                                        \
    UNROLL                                                                                         \
    for (int k = 0; (k) < GROUP_MAX_ATOMS; (k)++)                                                  \
        if ((k) < (atoms))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    int atoms;
    float mass[GROUP_MAX_ATOMS];
    int thermostat_group[GROUP_MAX_ATOMS];
    vec3 before[GROUP_MAX_ATOMS], after[GROUP_MAX_ATOMS]; /* velocities */
    float virial[TENSOR_SIZE];
    float constraint_error2;
} group_motion;

/* A group that blows up stays where it was, so that no later stage meets a wild position. */
STAGE_CODE void store_group(const local_system *s, const local_group *group, const vec4 *xq,
                            const group_motion *motion)
{
    const float dt = s->dynamics.dt;
    int wild = -1;
    FOR_ATOMS (k, motion->atoms) {
        s->f[group->slot[k]] = vec4_of(vec3_of(0, 0, 0), 0);
        const bool tame = vec3_norm2(motion->after[k]) * dt * dt < LONGEST_STEP * LONGEST_STEP;
        wild = tame || wild >= 0 ? wild : group->slot[k];
    }
    if (wild >= 0) {
        report_fault(s, FAULT_BLOW_UP, s->tags[wild].id, s->state->step);
        return;
    }
    FOR_ATOMS (k, motion->atoms) {
        const vec3 v = motion->after[k];
        s->v[group->slot[k]] = vec4_of(v, (float)motion->thermostat_group[k]);
        s->xq[group->slot[k]] = vec4_of(vec3_add_scaled(vec4_xyz(xq[k]), dt, v), xq[k].w);
    }
}

STAGE_CODE void advance_group(const local_system *s, const local_group *group, step_kind kind,
                              group_motion *motion)
{
    const float dt = s->dynamics.dt;
    const group_shape *shape = &s->tables.shapes[group->kind];
    vec4 xq[GROUP_MAX_ATOMS] = {{0, 0, 0, 0}};
    vec3 from[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    vec3 to[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    /* The anchor fills the unused slots, so these loads need not wait for the shape. */
    FOR_ATOMS (k, k == 0 || group->slot[k] != group->slot[0] ? GROUP_MAX_ATOMS : 0) {
        const vec4 v = s->v[group->slot[k]];
        const vec3 f = vec4_xyz(s->f[group->slot[k]]);
        const float scale = kind & STEP_THERMOSTAT ? s->state->group_scale[(int)v.w] : 1;
        xq[k] = s->xq[group->slot[k]];
        motion->mass[k] = shape->mass[k];
        motion->thermostat_group[k] = (int)v.w;
        motion->before[k] = vec4_xyz(v);
        motion->after[k] = vec3_add_scaled(vec3_scale(scale, vec4_xyz(v)), dt / shape->mass[k], f);
        from[k] = vec3_sub(vec4_xyz(xq[k]), vec4_xyz(xq[0]));
        to[k] = vec3_add_scaled(from[k], dt, motion->after[k]);
    }
    motion->atoms = shape->atoms;
    const constraint_output fixed = group_constrain(shape, &s->dynamics.lincs, from, to);
    const float rate = 1 / dt;
    FOR_ATOMS (k, motion->atoms) {
        motion->after[k] = vec3_add_scaled(motion->after[k], rate, fixed.move[k]);
        tensor_add_outer(motion->virial, -0.5F * motion->mass[k] * rate * rate, from[k],
                         fixed.move[k]);
    }
    motion->constraint_error2 = fixed.error2;
    if (fixed.turned_far) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
    store_group(s, group, xq, motion);
}

STAGE_CODE void sum_motion(const local_system *s, const group_motion *motion, double *sums)
{
    float kinetic[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    vec3 momentum = vec3_of(0, 0, 0);
    FOR_ATOMS (k, motion->atoms) {
        tensor_add_outer(kinetic, motion->mass[k] / 4, motion->before[k], motion->before[k]);
        tensor_add_outer(kinetic, motion->mass[k] / 4, motion->after[k], motion->after[k]);
        momentum = vec3_add_scaled(momentum, motion->mass[k], motion->after[k]);
    }
    team_add_tensor(&sums[SUM_KINETIC], kinetic);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        team_add(&sums[SUM_MOMENTUM + axis], vec3_at(momentum, axis));
    }
    for (int g = 0; g < s->dynamics.thermostat_group_count; g++) {
        float before = 0;
        float after = 0;
        FOR_ATOMS (k, motion->atoms) {
            const float half_mass = motion->thermostat_group[k] == g ? motion->mass[k] / 2 : 0;
            before += half_mass * vec3_norm2(motion->before[k]);
            after += half_mass * vec3_norm2(motion->after[k]);
        }
        team_add(&sums[SUM_GROUP_KINETIC + 2 * g], before);
        team_add(&sums[SUM_GROUP_KINETIC + 2 * g + 1], after);
    }
}

/* For each group. */
STAGE_CODE void stage_update(const local_system *s, int index, stage_context context)
{
    group_motion motion = {0, {0}, {0}, {{0, 0, 0}}, {{0, 0, 0}}, {0}, 0};
    if (index < s->capacity[CAPACITY_GROUPS]) {
        const local_group group = s->groups[index];
        if (index < s->state->search.groups) {
            advance_group(s, &group, context.kind, &motion);
        }
    }
    if (context.kind & STEP_KINETIC) {
        sum_motion(s, &motion, context.sums);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(&context.sums[SUM_VIRIAL], motion.virial);
        team_add(&context.sums[SUM_CONSTRAINT_ERROR], motion.constraint_error2);
    }
}

/* For each home slot: the state that trajectory files get, taken just before the update. */
STAGE_CODE void stage_snapshot(const local_system *s, int slot, stage_context context)
{
    if (slot == 0) {
        s->state->snapshot_box = s->state->box;
    }
    const snapshot_atom atom = {s->tags[slot].id, position_of(s, slot), vec4_xyz(s->v[slot]),
                                vec4_xyz(s->f[slot])};
    s->snapshot[slot] = atom;
    (void)context;
}

#endif
