#include "device/define_stage.h"
#include "integrate/update.h"

/* For each group. */
STAGE_CODE void stage_propose(const update_arguments *a, int index, stage_context context)
{
    group_atoms g;
    if (is_coupled(&a->s, index) && load_group(&a->s, index, &g)) {
        propose_group(a, &g, context);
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
