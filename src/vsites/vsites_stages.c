/* A rank has the terms of its own sites, and of the remote
 * sites that build those. It places both, and passes on the part of their forces that it has. */
#include "constraints/update_groups.h"
#include "device/define_stage.h"
#include "vsites/site_terms.h"

STAGE_CODE bool slot_is_site(const local_system *s, int slot, int type)
{
    const atom_tag tag = s->tags[slot];
    const int *start = s->tables.kinds[tag.kind].term_start;
    return tag.id >= 0 && start[type + 1] > start[type];
}

/* For each home or remote slot. */
STAGE_CODE void stage_lift_sites(const local_system *s, int index, stage_context context)
{
    const int slot = local_working_slot(s, index);
    if (slot_is_site(s, slot, site_type(context))) {
        s->work[slot] = vec4_of(take_scattered(s, s->f, slot), 0);
    }
}

/* For each term. */
STAGE_CODE void stage_spread_sites(const local_system *s, int index, stage_context context)
{
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    const int at = term_among(s, site_type(context), site_type(context) + 1, index);
    if (at >= 0) {
        const local_term term = s->terms[at];
        spread_site(s, &term, vec4_xyz(s->work[term.slot[0]]), context_forces(context), virial);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(context.sums, SUM_VIRIAL, virial);
    }
}

/* For each term. */
STAGE_CODE void stage_aim_sites(const local_system *s, int index, stage_context context)
{
    const int at = term_among(s, site_type(context), site_type(context) + 1, index);
    if (at >= 0) {
        const local_term term = s->terms[at];
        force_add(context_forces(context), term.slot[0], move_by_term(s, &term));
    }
}

/* For each home or remote slot. */
STAGE_CODE void stage_move_sites(const site_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    const int slot = local_working_slot(s, index);
    if (slot_is_site(s, slot, site_type(context))) {
        move_site(a, slot, take_scattered(s, s->corrections, slot), context);
    }
}

/* For each group, where its forces are wanted as they would act. */
STAGE_CODE void stage_spread_water(const local_system *s, int index, stage_context context)
{
    group_atoms g;
    if (load_group(s, index, &g) && group_has_site(g.shape)) {
        store_forces(s, &g);
    }
    (void)context;
}

DEFINE_STAGE(lift_sites, local_system);
DEFINE_SUMMING_STAGE(spread_sites, local_system);
DEFINE_STAGE(spread_water, local_system);
DEFINE_STAGE(aim_sites, local_system);
DEFINE_STAGE(move_sites, site_arguments);
