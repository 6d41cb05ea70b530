/* The detail of each stage is the level. A rank has the terms of its own sites, and of the remote
 * sites that build those. It places both, and passes on the part of their forces that it has. */
#include "constraints/update_groups.h"
#include "device/define_stage.h"
#include "vsites/site_arguments.h"

STAGE_CODE int site_type(stage_context context)
{
    return TERM_SITE + context.detail;
}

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

/* The virial so far has the force at the site, which is not the same unless the site is linear. */
STAGE_CODE void spread_site(const local_system *s, const local_term *term, force_target f,
                            float virial[TENSOR_SIZE])
{
    const term_parameters parameters = s->tables.parameters[term->parameters];
    vec3 links[TERM_MAX_ATOMS - 1];
    vec3 arms[3];
    find_links(s, term, links);
    vec3 rest = vec3_scale(site_weight(&parameters), vec4_xyz(s->work[term->slot[0]]));
    tensor_add_outer(virial, 0.5F, site_arms(links, arms), rest);
    const site_output out = site_evaluate(&parameters, arms, rest);
    UNROLL
    for (int k = 0; k < 3; k++) {
        if (term->slot[k + 2] != term->slot[1]) {
            force_add(f, term->slot[k + 2], out.force[k]);
            tensor_add_outer(virial, -0.5F, arms[k], out.force[k]);
            rest = vec3_sub(rest, out.force[k]);
        }
    }
    force_add(f, term->slot[1], rest);
}

/* For each term. */
STAGE_CODE void stage_spread_sites(const local_system *s, int index, stage_context context)
{
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    const int at = term_among(s, site_type(context), site_type(context) + 1, index);
    if (at >= 0) {
        const local_term term = s->terms[at];
        spread_site(s, &term, context_forces(context), virial);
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
        vec3 links[TERM_MAX_ATOMS - 1];
        find_links(s, &term, links);
        force_add(context_forces(context), term.slot[0],
                  site_move(&s->tables.parameters[term.parameters], links));
    }
}

/* For each home or remote slot. */
STAGE_CODE void stage_move_sites(const site_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    const int slot = local_working_slot(s, index);
    const bool is_home = slot < s->home_slots;
    if (!slot_is_site(s, slot, site_type(context))) {
        return;
    }
    const vec3 move = take_scattered(s, s->corrections, slot);
    if (a->velocities && !move_is_tame(move)) {
        if (is_home) {
            report_fault(s->state, FAULT_BLOW_UP, s->tags[slot].id, context_step(context));
        }
        return;
    }
    s->xq[slot] = vec4_of(vec3_add(position_of(s, slot), move), s->xq[slot].w);
    if (a->velocities && is_home) {
        a->velocities[slot] = vec4_of(vec3_scale(1 / s->dynamics.dt, move), a->velocities[slot].w);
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
