/* The forces of listed terms. */
#ifndef SUNDOG_FORCES_LISTED_TERMS_H
#define SUNDOG_FORCES_LISTED_TERMS_H

#include "core/access.h"
#include "physics/bonded.h"

/* The references of position restraints. */
typedef struct {
    const vec4 *of_slot; /* w is the centre's index; NULL without such restraints */
    const vec3 *centres;
    int scaling;
} restraint_references;

typedef struct {
    local_system s;
    restraint_references references;
} listed_arguments;

extern const stage listed_stage;

/* The reference has a part that scales with the box, and this part that does not. */
STAGE_CODE vec3 fixed_reference(const restraint_references *references, int slot)
{
    return references->scaling == REFERENCES_SCALED ? vec3_of(0, 0, 0)
                                                    : vec4_xyz(references->of_slot[slot]);
}

STAGE_CODE vec3 reference_position(const run_state *state, const restraint_references *references,
                                   int slot)
{
    const vec4 reference = references->of_slot[slot];
    const int scaling = references->scaling;
    const vec3 fractions = scaling == REFERENCES_SCALED    ? vec4_xyz(reference)
                           : scaling == REFERENCES_CENTRED ? references->centres[(int)reference.w]
                                                           : vec3_of(0, 0, 0);
    const vec3 scaled =
        box_combine(&state->box, lattice_fractions(&state->coupling.flips, fractions));
    return vec3_add(scaled, fixed_reference(references, slot));
}

/* These two apply a term's gradients. As in GROMACS, the virial of a position restraint has only a
 * diagonal. Its `arm` is the atom less the part of its reference that scales with the box. */
STAGE_CODE void apply_restraint(int slot, vec3 arm, const term_output *out, force_target f,
                                float virial[TENSOR_SIZE])
{
    force_add(f, slot, vec3_scale(-1, out->gradient[0]));
    const vec3 diagonal = vec3_times(arm, out->gradient[0]);
    virial[XX] = diagonal.x / 2;
    virial[YY] = diagonal.y / 2;
    virial[ZZ] = diagonal.z / 2;
}

STAGE_CODE void apply_links(const local_term *term, int atoms, const vec3 *links,
                            const term_output *out, force_target f, float virial[TENSOR_SIZE])
{
    UNROLL
    for (int k = 0; k < TERM_MAX_ATOMS; k++) {
        if (k < TERM_MAX_ATOMS - 1) {
            tensor_add_outer(virial, 0.5F, links[k], out->gradient[k]);
        }
        if (k < atoms) {
            force_add(f, term->slot[k], term_force(out, k));
        }
    }
}

/* `virial` starts as zeros. */
STAGE_CODE term_output apply_term(const listed_arguments *a, const local_term *term, force_target f,
                                  float virial[TENSOR_SIZE])
{
    const local_system *s = &a->s;
    const int atoms = term_atoms(term->type);
    const int first = term->slot[0];
    vec3 links[TERM_MAX_ATOMS - 1];
    find_links(s, term, links);
    if (atoms == 1) {
        links[0] = box_separation(&s->state->box, position_of(s, first),
                                  reference_position(s->state, &a->references, first));
    }
    const term_parameters parameters = s->tables.parameters[term->parameters];
    const term_output out = term_evaluate(term->type, &parameters, s->tables.maps, links,
                                          s->xq[first].w * s->xq[term->slot[1]].w);
    if (atoms == 1) {
        apply_restraint(first, vec3_add(links[0], fixed_reference(&a->references, first)), &out, f,
                        virial);
    } else {
        apply_links(term, atoms, links, &out, f, virial);
    }
    return out;
}

/* For each term. */
STAGE_CODE void stage_listed(const listed_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    float coulomb = 0;
    local_term term = {{0}, TERM_TYPES, 0};
    if (index < s->state->search.first_term[TERM_FORCE_TYPES]) {
        term = s->terms[index];
        force_target f = context_forces(context);
        f.coarse_slots = s->home_slots;
        const term_output out = apply_term(a, &term, f, virial);
        energy = out.energy;
        coulomb = out.coulomb;
    }
    if (!(context.kind & STEP_VIRIAL)) {
        return;
    }
    for (int n = 0; n < s->types_before[TERM_FORCE_TYPES]; n++) {
        team_add(context.sums, s->term_types[n], s->term_types[n] == term.type ? energy : 0);
    }
    team_add(context.sums, ENERGY_COULOMB_14, coulomb);
    team_add_tensor(context.sums, SUM_VIRIAL, virial);
    if (s->dynamics.energy_group_count > 1 && term.type == TERM_PAIR_14) {
        const sum_table sums = group_sums(s, context.sums, energy_group_of(s, term.slot[0]),
                                          energy_group_of(s, term.slot[1]));
        sum_add(sums, GROUP_COULOMB_14, coulomb);
        sum_add(sums, GROUP_LJ_14, energy);
    }
}

#endif
