/* The forces of listed terms, and of electric fields. */
#ifndef SUNDOG_STAGES_LISTED_H
#define SUNDOG_STAGES_LISTED_H

#include "physics/bonded.h"
#include "physics/restraints.h"
#include "stages/group_energies.h"

STAGE_CODE term_output apply_term(const local_system *s, const local_term *term, vec4 *f,
                                  float virial[TENSOR_SIZE])
{
    vec3 links[TERM_MAX_ATOMS - 1];
    find_links(s, term, links);
    const term_parameters parameters = s->tables.parameters[term->parameters];
    const term_output out = term_evaluate(term->type, &parameters, s->tables.maps, links,
                                          s->xq[term->slot[0]].w * s->xq[term->slot[1]].w);
    UNROLL
    for (int k = 0; k < TERM_MAX_ATOMS; k++) {
        if (k < TERM_MAX_ATOMS - 1) {
            tensor_add_outer(virial, 0.5F, links[k], out.gradient[k]);
        }
        if (k < term_atoms(term->type)) {
            force_add(&f[term->slot[k]], term_force(&out, k));
        }
    }
    return out;
}

/* Returns the energy. The reference has a part that scales with the box and a part that does not.
 * As in GROMACS, the virial has only a diagonal. */
STAGE_CODE float apply_restraint(const local_system *s, const local_term *term, vec4 *f,
                                 float virial[TENSOR_SIZE])
{
    const periodic_box *box = &s->state->box;
    const vec4 reference = s->references[term->slot[0]];
    const int scaling = s->dynamics.reference_scaling;
    const vec3 none = vec3_of(0, 0, 0);
    const vec3 fixed = scaling == REFERENCES_SCALED ? none : vec4_xyz(reference);
    const vec3 fractions = scaling == REFERENCES_SCALED ? vec4_xyz(reference)
                           : scaling == REFERENCES_CENTRED
                               ? s->tables.reference_centres[(int)reference.w]
                               : none;
    const vec3 scaled = box_combine(box, lattice_fractions(&s->state->coupling.flips, fractions));
    const vec3 d = box_separation(box, position_of(s, term->slot[0]), vec3_add(scaled, fixed));
    const term_parameters *p = &s->tables.parameters[term->parameters];
    const restraint_output out =
        term->type == TERM_FLAT_BOTTOM ? restraint_flat_bottom(p, d) : restraint_harmonic(p, d);
    force_add(&f[term->slot[0]], vec3_scale(-1, out.gradient));
    const vec3 diagonal = vec3_times(vec3_add(d, fixed), out.gradient);
    virial[XX] = diagonal.x / 2;
    virial[YY] = diagonal.y / 2;
    virial[ZZ] = diagonal.z / 2;
    return out.energy;
}

STAGE_CODE void apply_listed(const local_system *s, int index, stage_context context)
{
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    float coulomb = 0;
    local_term term = {{0}, TERM_TYPES, 0};
    if (index < s->state->search.first_term[TERM_FORCE_TYPES]) {
        term = s->terms[index];
        if (term_atoms(term.type) == 1) {
            energy = apply_restraint(s, &term, context.f, virial);
        } else {
            const term_output out = apply_term(s, &term, context.f, virial);
            energy = out.energy;
            coulomb = out.coulomb;
        }
    }
    if (!(context.kind & STEP_VIRIAL)) {
        return;
    }
    for (int n = 0; n < s->types_before[TERM_FORCE_TYPES]; n++) {
        team_add(&context.sums[s->term_types[n]], s->term_types[n] == term.type ? energy : 0);
    }
    team_add(&context.sums[ENERGY_COULOMB_14], coulomb);
    team_add_tensor(&context.sums[SUM_VIRIAL], virial);
    if (s->dynamics.energy_group_count > 1 && term.type == TERM_PAIR_14) {
        double *sums = group_sums(s, context.sums, energy_group_of(s, term.slot[0]),
                                  energy_group_of(s, term.slot[1]));
        sum_add(&sums[GROUP_COULOMB_14], coulomb);
        sum_add(&sums[GROUP_LJ_14], energy);
    }
}

STAGE_CODE void start_step(const local_system *s)
{
    s->state->step++;
}

/* For each term. This runs once in every step, before all but spreading read the step's number, so
 * it also advances that. */
STAGE_CODE void stage_listed(const local_system *s, int index, stage_context context)
{
    if (index == 0) {
        start_step(s);
    }
    apply_listed(s, index, context);
}

/* For each home slot. As in GROMACS, a field adds to neither the energy nor the virial. */
STAGE_CODE void stage_field(const local_system *s, int slot, stage_context context)
{
    const electric_field *fields = s->dynamics.fields;
    const double time = time_now(s);
    const vec3 field =
        vec3_of((float)field_force(&fields[0], time), (float)field_force(&fields[1], time),
                (float)field_force(&fields[2], time));
    s->f[slot] = vec4_of(vec3_add_scaled(vec4_xyz(s->f[slot]), s->xq[slot].w, field), 0);
    (void)context;
}

#endif
