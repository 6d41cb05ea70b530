/* Steepest descent. All masses are 1. */
#include "constraints/update_groups.h"
#include "device/define_stage.h"
#include "minimise/arguments.h"
#include "physics/exact_constraints.h"

STAGE_CODE vec3 descent_move(const descent_arguments *a, const group_atoms *g, int k)
{
    return unless_frozen(g->v[k], vec3_scale(a->state->factor, g->f[k]));
}

STAGE_CODE exact_group exact_group_of(const group_atoms *g)
{
    exact_group exact = {g->shape, {0}, {0}};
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

STAGE_CODE group_vector present_positions(const group_atoms *g)
{
    const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    return positions_after(g, none);
}

STAGE_CODE float present_error(const group_atoms *g)
{
    const exact_group exact = exact_group_of(g);
    const group_vector x = present_positions(g);
    float excess[MOST_CLUSTER_BONDS];
    return exact_measure(&exact, &x, excess);
}

/* Returns the worst relative error of the group's constraints after the move. */
STAGE_CODE float descend_group(const descent_arguments *a, const group_atoms *g)
{
    const local_system *s = &a->s;
    exact_group exact = exact_group_of(g);
    if (a->keeps_lengths) {
        const group_vector x = present_positions(g);
        exact_keep_lengths(&exact, &x);
    }
    vec3 move[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g->atoms) {
        move[k] = descent_move(a, g, k);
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
    if (store_group(s, g, move, move, a->moves) >= 0) {
        const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
        store_group(s, g, none, none, a->moves);
        return constraint_badness(INFINITY);
    }
    const group_vector x = positions_after(g, move);
    float excess[MOST_CLUSTER_BONDS];
    return exact_measure(&exact, &x, excess);
}

STAGE_CODE void retreat_group(const descent_arguments *a, const group_atoms *g)
{
    const vec3 none[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    vec3 back[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g->atoms) {
        back[k] = vec3_scale(-1, vec4_xyz(a->moves[g->at.slot[k]]));
    }
    store_group(&a->s, g, back, none, a->moves);
}

/* For each group: a coupled atom's move before its constraints, or in an evaluation its force. */
STAGE_CODE void stage_propose_descent(const descent_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    group_atoms g;
    if (is_coupled(s, index) && load_group(s, index, &g)) {
        const vec3 force = s->dynamics.lincs.is_exact ? unless_frozen(g.v[0], g.f[0]) : g.f[0];
        const vec3 move = vec3_add_scaled(descent_move(a, &g, 0), a->state->momentum,
                                          vec4_xyz(a->moves[g.at.slot[0]]));
        propose_move(s, &g, context.kind & STEP_EVALUATES ? force : move);
    }
}

/* For each group. */
STAGE_CODE void stage_descend(const descent_arguments *a, int index, stage_context context)
{
    group_atoms g;
    const bool exists = load_group(&a->s, index, &g);
    team_raise(&a->state->worst_constraint, exists ? descend_group(a, &g) : 0);
    (void)context;
}

/* For each group. */
STAGE_CODE void stage_retreat(const descent_arguments *a, int index, stage_context context)
{
    group_atoms g;
    if (load_group(&a->s, index, &g)) {
        retreat_group(a, &g);
    }
    (void)context;
}

/* Returns its square. That of two atoms that overlap is beyond a float. */
STAGE_CODE double note_force(const descent_arguments *a, int slot, vec3 f)
{
    const double square = (double)f.x * f.x + (double)f.y * f.y + (double)f.z * f.z;
    const union {
        float value;
        uint32_t bits;
    } size = {square < INFINITY ? (float)sqrt(square) : INFINITY};
    const uint64_t key = (uint64_t)size.bits << 32 | (uint32_t)a->s.tags[slot].id;
    if (key > a->state->strongest_force) {
        atomic_raise_wide(&a->state->strongest_force, key);
    }
    return square;
}

STAGE_CODE constraint_output project_group(const local_system *s, const group_atoms *g)
{
    constraint_output fixed = group_project(g->shape, &s->dynamics.lincs, g->frozen, g->from, g->f);
    if (is_solved_exactly(s, g)) {
        const exact_group exact = exact_group_of(g);
        const group_vector x = present_positions(g);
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
STAGE_CODE void stage_project(const descent_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float error2 = 0;
    float force2 = 0;
    float worst = 0;
    group_atoms g;
    if (load_group(s, index, &g)) {
        if (g.shape->form == GROUP_COUPLED) {
            g.f[0] = vec4_xyz(s->work[g.at.slot[0]]);
        }
        const constraint_output fixed = project_group(s, &g);
        add_constraint_virial(s, &g, &fixed, virial);
        error2 = fixed.error2;
        sum_add(context.sums, SUM_CONSTRAINT_SLOPE,
                context.kind & STEP_VIRIAL ? constraint_slope(s, &g, &fixed) : 0);
        worst = present_error(&g);
        FOR_ATOMS (k, g.atoms) {
            g.f[k] = vec3_add(g.f[k], fixed.move[k]);
            force2 += (float)note_force(a, g.at.slot[k], unless_frozen(g.v[k], g.f[k]));
        }
        store_forces(s, &g);
    }
    team_raise(&a->state->worst_constraint, worst);
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(context.sums, SUM_VIRIAL, virial);
        team_add(context.sums, SUM_CONSTRAINT_ERROR, error2);
        team_add(context.sums, a->sum_force2, force2);
    }
}

DEFINE_STAGE(propose_descent, descent_arguments);
DEFINE_SUMMING_STAGE(descend, descent_arguments);
DEFINE_STAGE(retreat, descent_arguments);
DEFINE_SUMMING_STAGE(project, descent_arguments);
