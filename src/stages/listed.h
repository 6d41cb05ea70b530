/* The forces of listed terms. */
#ifndef SUNDOG_STAGES_LISTED_H
#define SUNDOG_STAGES_LISTED_H

#include "physics/bonded.h"
#include "stages/access.h"

STAGE_CODE term_output apply_term(const local_system *s, const local_term *term, vec4 *f,
                                  float virial[TENSOR_SIZE])
{
    const int atoms = term_atoms(term->type);
    vec4 xq[TERM_MAX_ATOMS];
    vec3 links[TERM_MAX_ATOMS - 1];
    UNROLL
    for (int k = 0; k < TERM_MAX_ATOMS; k++) {
        xq[k] = s->xq[term->slot[k]];
    }
    UNROLL
    for (int k = 1; k < TERM_MAX_ATOMS; k++) {
        links[k - 1] = k < atoms
                           ? box_separation(&s->state->box, vec4_xyz(xq[k]), vec4_xyz(xq[k - 1]))
                           : vec3_of(0, 0, 0);
    }
    const term_parameters parameters = s->tables.parameters[term->parameters];
    const term_output out = term_evaluate(term->type, &parameters, links, xq[0].w * xq[1].w);
    vec3 before = vec3_of(0, 0, 0);
    UNROLL
    for (int k = 0; k < TERM_MAX_ATOMS; k++) {
        vec3 after = vec3_of(0, 0, 0);
        if (k < TERM_MAX_ATOMS - 1) {
            after = out.gradient[k];
            tensor_add_outer(virial, 0.5F, links[k], after);
        }
        if (k < atoms) {
            force_add(&f[term->slot[k]], vec3_sub(after, before));
        }
        before = after;
    }
    return out;
}

/* For each term. This runs once in every step, before anything reads the step's number, so it also
 * advances that. */
STAGE_CODE void stage_listed(const local_system *s, int index, stage_context context)
{
    if (index == 0) {
        s->state->step++;
    }
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    float coulomb = 0;
    int type = TERM_TYPES;
    if (index < s->state->search.terms) {
        const local_term term = s->terms[index];
        const term_output out = apply_term(s, &term, context.f, virial);
        type = term.type;
        energy = out.energy;
        coulomb = out.coulomb;
    }
    if (context.kind & STEP_VIRIAL) {
        for (int t = 0; t < TERM_TYPES; t++) {
            team_add(&context.sums[t], t == type ? energy : 0);
        }
        team_add(&context.sums[ENERGY_COULOMB_14], coulomb);
        team_add_tensor(&context.sums[SUM_VIRIAL], virial);
    }
}

#endif
