/* Steepest descent. All masses are 1, and an atom's velocity is its move from the lowest state so
 * far, so that it survives a search and a move that fails can be taken back. */
#ifndef SUNDOG_STAGES_DESCENT_H
#define SUNDOG_STAGES_DESCENT_H

#include "physics/exact_constraints.h"
#include "stages/groups.h"

STAGE_CODE vec3 descent_move(const local_system *s, const group_atoms *g, int k)
{
    return unless_frozen(g->v[k], vec3_scale(s->state->descent_factor, g->f[k]));
}

STAGE_CODE exact_group exact_group_of(const group_atoms *g)
{
    exact_group exact = {g->shape, {0}};
    FOR_ATOMS (k, g->atoms) {
        exact.frozen[k] = groups_unpacked(g->v[k].w).frozen;
    }
    return exact;
}

STAGE_CODE bool is_solved_exactly(const local_system *s, const group_atoms *g)
{
    return s->dynamics.lincs.is_exact && group_constraint_count(g->shape) > 0;
}

/* Relative to the anchor's present position. */
STAGE_CODE group_vector positions_after(const group_atoms *g, const vec3 *move)
{
    group_vector x = {{{0, 0, 0}}};
    FOR_ATOMS (k, g->atoms) {
        x.of[k] = vec3_add(g->from[k], move[k]);
    }
    return x;
}

/* Returns the worst relative error of the group's constraints after the move. */
STAGE_CODE float descend_group(const local_system *s, const group_atoms *g)
{
    const exact_group exact = exact_group_of(g);
    vec3 move[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g->atoms) {
        move[k] = descent_move(s, g, k);
    }
    if (is_solved_exactly(s, g)) {
        group_vector x = positions_after(g, move);
        exact_constrain(&exact, &x);
        FOR_ATOMS (k, g->atoms) {
            move[k] = vec3_sub(x.of[k], g->from[k]);
        }
        follow_with_site(g, 1, move);
    } else {
        constrain_travel(s, g, move);
    }
    if (store_group(s, g, move, move) >= 0) {
        const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
        store_group(s, g, none, none);
        return constraint_badness(INFINITY);
    }
    const group_vector x = positions_after(g, move);
    float excess[STAR_ARMS];
    return exact_measure(&exact, &x, excess);
}

STAGE_CODE void retreat_group(const local_system *s, const group_atoms *g)
{
    const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    vec3 back[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g->atoms) {
        back[k] = vec3_scale(-1, vec4_xyz(g->v[k]));
    }
    store_group(s, g, back, none);
}

/* For each group. */
STAGE_CODE void stage_descend(const local_system *s, int index, stage_context context)
{
    group_atoms g;
    const bool exists = load_group(s, index, &g);
    if (!(context.kind & STEP_RETREAT)) {
        team_raise(&s->state->worst_constraint, exists ? descend_group(s, &g) : 0);
    } else if (exists) {
        retreat_group(s, &g);
    }
}

/* Returns its square. That of two atoms that overlap is beyond a float. */
STAGE_CODE double note_force(const local_system *s, int slot, vec3 f)
{
    const double square = (double)f.x * f.x + (double)f.y * f.y + (double)f.z * f.z;
    const union {
        float value;
        uint32_t bits;
    } size = {square < INFINITY ? (float)sqrt(square) : INFINITY};
    const uint64_t key = (uint64_t)size.bits << 32 | (uint32_t)s->tags[slot].id;
    if (key > s->state->strongest_force) {
        atomic_raise_wide(&s->state->strongest_force, key);
    }
    return square;
}

STAGE_CODE constraint_output project_group(const local_system *s, const group_atoms *g)
{
    constraint_output fixed = group_project(g->shape, &s->dynamics.lincs, g->frozen, g->from, g->f);
    if (is_solved_exactly(s, g)) {
        const exact_group exact = exact_group_of(g);
        const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
        const group_vector x = positions_after(g, none);
        group_vector push = {{{0, 0, 0}}};
        FOR_ATOMS (k, g->atoms) {
            push.of[k] = unless_frozen(g->v[k], g->f[k]);
        }
        exact_project(&exact, &x, &push);
        FOR_ATOMS (k, g->atoms) {
            fixed.move[k] = fixed.impulse[k] =
                unless_frozen(g->v[k], vec3_sub(push.of[k], g->f[k]));
        }
    }
    return fixed;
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
        const constraint_output fixed = project_group(s, &g);
        add_constraint_virial(s, &g, &fixed, virial);
        error2 = fixed.error2;
        FOR_ATOMS (k, g.atoms) {
            g.f[k] = vec3_add(g.f[k], fixed.move[k]);
            force2 += (float)note_force(s, g.at.slot[k], unless_frozen(g.v[k], g.f[k]));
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
