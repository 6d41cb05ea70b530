/* What the back ends do with one term of a virtual site. */
#ifndef SUNDOG_VSITES_SITE_TERMS_H
#define SUNDOG_VSITES_SITE_TERMS_H

#include "core/access.h"
#include "physics/sites.h"
#include "vsites/site_arguments.h"

/* The detail of each stage is the level. */
STAGE_CODE int site_type(stage_context context)
{
    return TERM_SITE + context.detail;
}

/* The virial so far has the force at the site, which is not the same unless the site is linear. */
STAGE_CODE void spread_site(const local_system *s, const local_term *term, vec3 on_site,
                            force_target f, float virial[TENSOR_SIZE])
{
    const term_parameters parameters = s->tables.parameters[term->parameters];
    vec3 links[TERM_MAX_ATOMS - 1];
    vec3 arms[3];
    find_links(s, term, links);
    vec3 rest = vec3_scale(site_weight(&parameters), on_site);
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

STAGE_CODE vec3 move_by_term(const local_system *s, const local_term *term)
{
    vec3 links[TERM_MAX_ATOMS - 1];
    find_links(s, term, links);
    return site_move(&s->tables.parameters[term->parameters], links);
}

STAGE_CODE void move_site(const site_arguments *a, int slot, vec3 move, stage_context context)
{
    const local_system *s = &a->s;
    const bool is_home = slot < s->home_slots;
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

#endif
