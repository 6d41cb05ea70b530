/* What every stage that moves groups does: one thread loads a group, constrains its move and stores
 * it. The site of a four-site water is handled here, with no stage or exchange of its own. */
#ifndef SUNDOG_CONSTRAINTS_UPDATE_GROUPS_H
#define SUNDOG_CONSTRAINTS_UPDATE_GROUPS_H

#include "core/access.h"
#include "physics/sites.h"

// NOLINTBEGIN(bugprone-macro-parentheses): k is declared here
#define FOR_ATOMS(k, atoms)                                                                        \
    UNROLL                                                                                         \
    for (int k = 0; (k) < GROUP_MAX_ATOMS; (k)++)                                                  \
        if ((k) < (atoms))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    update_group at;
    const group_shape *shape;
    int atoms;       /* 0 past the end of the list */
    unsigned frozen; /* a bit for each atom that cannot move at all */
    vec4 xq[GROUP_MAX_ATOMS], v[GROUP_MAX_ATOMS];
    vec3 f[GROUP_MAX_ATOMS];
    vec3 from[GROUP_MAX_ATOMS]; /* positions less the anchor's */
} group_atoms;

/* Returns whether the list has such a group. */
STAGE_CODE bool load_group(const local_system *s, int index, group_atoms *g)
{
    const group_atoms none = {{{0}, 0},       NULL,           0,           0,
                              {{0, 0, 0, 0}}, {{0, 0, 0, 0}}, {{0, 0, 0}}, {{0, 0, 0}}};
    *g = none;
    if (index >= s->capacity[CAPACITY_GROUPS]) {
        return false;
    }
    g->at = s->groups[index];
    if (index >= s->state->search.groups) {
        return false;
    }
    g->shape = &s->tables.shapes[g->at.kind];
    FOR_ATOMS (k, group_has_atom(&g->at, k) ? GROUP_MAX_ATOMS : 0) {
        g->xq[k] = s->xq[g->at.slot[k]];
        g->v[k] = s->v[g->at.slot[k]];
        g->f[k] = scattered_at(s, s->f, g->at.slot[k]);
        g->from[k] = vec3_sub(vec4_xyz(g->xq[k]), vec4_xyz(g->xq[0]));
        g->frozen |= (unsigned)(groups_unpacked(g->v[k].w).frozen == ALL_AXES) << k;
    }
    g->atoms = g->shape->atoms;
    if (group_has_site(g->shape)) {
        water_site_spread(g->shape, g->f);
        g->frozen &= ~(1U << WATER_SITE);
    }
    return true;
}

/* Zero along the axes that are frozen for the atom with this velocity. */
STAGE_CODE vec3 unless_frozen(vec4 v, vec3 motion)
{
    return vec3_select(groups_unpacked(v.w).frozen, vec3_of(0, 0, 0), motion);
}

/* Makes a water's site arrive where its atoms will put it. */
STAGE_CODE void follow_with_site(const group_atoms *g, float rate, vec3 *travel)
{
    if (group_has_site(g->shape)) {
        const vec3 miss = vec3_sub(water_site_of(g->shape, g->from), g->from[WATER_SITE]);
        travel[WATER_SITE] = vec3_add_scaled(water_site_of(g->shape, travel), rate, miss);
    }
}

/* Corrects the mean velocities of a step. A chained atom's are known by now. */
STAGE_CODE constraint_output constrain_travel(const local_system *s, const group_atoms *g,
                                              vec3 *travel)
{
    const float dt = s->dynamics.dt;
    const float rate = 1 / dt;
    vec3 to[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, g->atoms) {
        to[k] = vec3_add_scaled(g->from[k], dt, travel[k]);
    }
    const constraint_output fixed =
        group_constrain(g->shape, &s->dynamics.lincs, g->frozen, g->from, to);
    if (g->shape->form == GROUP_COUPLED) {
        travel[0] = vec3_scale(rate, vec4_xyz(s->work[g->at.slot[0]]));
    }
    FOR_ATOMS (k, g->atoms) {
        travel[k] = unless_frozen(g->v[k], vec3_add_scaled(travel[k], rate, fixed.move[k]));
    }
    follow_with_site(g, rate, travel);
    return fixed;
}

STAGE_CODE void add_constraint_virial(const local_system *s, const group_atoms *g,
                                      const constraint_output *fixed, float virial[TENSOR_SIZE])
{
    const float rate = 1 / s->dynamics.dt;
    FOR_ATOMS (k, k > 0 ? g->atoms : 0) {
        tensor_add_outer(virial, -0.5F * rate * rate,
                         g->shape->form == GROUP_HYDROGEN_CLUSTER
                             ? lincs_virial_arm(g->shape->length[k], g->from[k])
                             : g->from[k],
                         fixed->impulse[k]);
    }
}

/* The work that the constraints do as their lengths go from end state A to B. */
STAGE_CODE float constraint_slope(const local_system *s, const group_atoms *g,
                                  const constraint_output *fixed)
{
    float slope = 0;
    FOR_ATOMS (k, k > 0 && g->shape->length_change[k] != 0 ? g->atoms : 0) {
        slope += g->shape->length_change[k] * vec3_dot(vec3_unit(g->from[k]), fixed->impulse[k]);
    }
    return slope / (s->dynamics.dt * s->dynamics.dt);
}

/* Clears the forces too. A group that would blow up stays where it was, so that no later stage
 * meets a wild position; then this returns the slot of the atom at fault, and otherwise -1. */
STAGE_CODE int store_group(const local_system *s, const group_atoms *g, const vec3 *travel,
                           const vec3 *v, vec4 *velocities)
{
    const float dt = s->dynamics.dt;
    int wild = -1;
    FOR_ATOMS (k, g->atoms) {
        clear_scattered(s, s->f, g->at.slot[k]);
        wild = move_is_tame(vec3_scale(dt, travel[k])) || wild >= 0 ? wild : g->at.slot[k];
    }
    FOR_ATOMS (k, wild < 0 ? g->atoms : 0) {
        velocities[g->at.slot[k]] = vec4_of(v[k], g->v[k].w);
        s->xq[g->at.slot[k]] =
            vec4_of(vec3_add_scaled(vec4_xyz(g->xq[k]), dt, travel[k]), g->xq[k].w);
    }
    return wild;
}

STAGE_CODE void store_forces(const local_system *s, const group_atoms *g)
{
    FOR_ATOMS (k, g->atoms) {
        s->f[g->at.slot[k]] = vec4_of(g->f[k], 0);
    }
}

/* Whether there is such a group, and it is an atom with coupled constraints. */
STAGE_CODE bool is_coupled(const local_system *s, int group)
{
    return group < s->state->search.groups &&
           s->tables.shapes[s->groups[group].kind].form == GROUP_COUPLED;
}

/* Offers such an atom's move to lincs_solve. */
STAGE_CODE void propose_move(const local_system *s, const group_atoms *g, vec3 move)
{
    s->work[g->at.slot[0]] = vec4_of(move, g->frozen ? 0 : 1 / g->shape->mass[0]);
}

#endif
