#include "device/define_stage.h"
#include "integrate/update.h"

/* For each group: a coupled atom's move before its constraints. With a detail, that of the second
 * solution in a step with friction. */
STAGE_CODE void stage_propose(const update_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    const float dt = s->dynamics.dt;
    group_atoms g;
    if (!is_coupled(s, index) || !load_group(s, index, &g)) {
        return;
    }
    if (context.detail) {
        const int slot = g.at.slot[0];
        const vec3 kicked = unless_frozen(g.v[0], vec3_scale(1 / dt, vec4_xyz(s->work[slot])));
        a->kicked[slot] = vec4_of(kicked, 0);
        propose_move(s, &g, vec3_scale(dt, langevin_travel(a, &g, 0, kicked, context)));
    } else {
        propose_move(s, &g, vec3_scale(dt, kick_atom(s, &g, 0, context.kind)));
    }
}

/* For each group: the moves that the update would make. */
STAGE_CODE void stage_predict(const update_arguments *a, int index, stage_context context)
{
    group_motion motion = {{0}, {{0, 0, 0}}, {0}, 0, 0};
    vec3 travel[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    group_atoms g;
    if (load_group(&a->s, index, &g)) {
        plan_travel(a, &g, context, a->has_friction, &motion, travel);
    }
    FOR_ATOMS (k, g.atoms) {
        a->moves[g.at.slot[k]] = vec4_of(vec3_scale(a->s.dynamics.dt, travel[k]), 0);
    }
}

DEFINE_STAGE(propose, update_arguments);
DEFINE_STAGE(predict, update_arguments);
DEFINE_SUMMING_STAGE(update, update_arguments);
DEFINE_SUMMING_STAGE(langevin, update_arguments);
