/* Steepest descent. All masses are 1, and an atom's velocity is its move from the lowest state so
 * far, so that it survives a search and a move that fails can be taken back. */
#ifndef SUNDOG_STAGES_DESCENT_H
#define SUNDOG_STAGES_DESCENT_H

#include "stages/groups.h"

STAGE_CODE vec3 descent_move(const local_system *s, const group_atoms *g, int k)
{
    return unless_frozen(g->v[k], vec3_scale(s->state->descent_factor, g->f[k]));
}

/* For each group. */
STAGE_CODE void stage_descend(const local_system *s, int index, stage_context context)
{
    group_atoms g;
    if (!load_group(s, index, &g)) {
        return;
    }
    const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    vec3 move[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g.atoms) {
        move[k] =
            context.kind & STEP_RETREAT ? vec3_scale(-1, vec4_xyz(g.v[k])) : descent_move(s, &g, k);
    }
    if (context.kind & STEP_RETREAT) {
        store_group(s, &g, move, none);
    } else if (!(constrain_travel(s, &g, move).error2 < WORST_DESCENT_ERROR2) ||
               store_group(s, &g, move, move) >= 0) {
        store_group(s, &g, none, none);
    }
}

STAGE_CODE void note_force(const local_system *s, int slot, float force2)
{
    const union {
        float value;
        uint32_t bits;
    } square = {force2 < INFINITY ? force2 : INFINITY};
    const uint64_t key = (uint64_t)square.bits << 32 | (uint32_t)s->tags[slot].id;
    if (key > s->state->strongest_force) {
        atomic_raise_wide(&s->state->strongest_force, key);
    }
}

/* For each group: leaves of its forces what the constraints allow, and measures that. */
STAGE_CODE void stage_project(const local_system *s, int index, stage_context context)
{
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float error2 = 0;
    float force2 = 0;
    group_atoms g;
    if (load_group(s, index, &g)) {
        if (g.shape->form == GROUP_CHAINED) {
            g.f[0] = vec4_xyz(s->work[g.at.slot[0]]);
        }
        const constraint_output fixed =
            group_project(g.shape, &s->dynamics.lincs, g.frozen, g.from, g.f);
        add_constraint_virial(s, &g, &fixed, virial);
        error2 = fixed.error2;
        FOR_ATOMS (k, g.atoms) {
            g.f[k] = vec3_add(g.f[k], fixed.move[k]);
            const float free2 = vec3_norm2(unless_frozen(g.v[k], g.f[k]));
            note_force(s, g.at.slot[k], free2);
            force2 += free2;
        }
        store_forces(s, &g);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(&context.sums[SUM_VIRIAL], virial);
        team_add(&context.sums[SUM_CONSTRAINT_ERROR], error2);
        team_add(&context.sums[SUM_FORCE2], force2);
    }
}

#endif
