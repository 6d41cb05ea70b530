/* The terms of type TERM_PERTURBED. */
#include "device/define_stage.h"
#include "forces/alchemy/arguments.h"

typedef struct {
    local_term at;
    perturbed_parameters parameters;
    vec3 links[TERM_MAX_ATOMS - 1];
    vec3 reference, move; /* of a position restraint: in A, and from there to B */
    pair_ends ends;       /* of a pair */
} perturbed_term;

typedef struct {
    pair_lambdas pair;
    float own; /* the bonded or the restraints' */
} term_lambdas;

typedef struct {
    term_output out;
    term_lambdas slope;
} perturbed_result;

STAGE_CODE bool is_pair(int type)
{
    return type == TERM_PAIR_14 || type >= PERTURBED_LISTED_PAIR;
}

STAGE_CODE void load_pair(const local_system *s, perturbed_term *term)
{
    const int *slot = term->at.slot;
    const atom_kind *a = &s->tables.kinds[s->tags[slot[0]].kind];
    const atom_kind *b = &s->tables.kinds[s->tags[slot[1]].kind];
    UNROLL
    for (int end = 0; end < ENDS; end++) {
        const term_parameters p = parameters_from(&term->parameters, term->parameters.ends[end]);
        const float charges = a->end_charges[end] * b->end_charges[end];
        term->ends.qq[end] =
            p.pair.own_coulomb + p.pair.coulomb * (slot[0] == slot[1] ? charges / 2 : charges);
        term->ends.lj[end].c6 = p.pair.c6;
        term->ends.lj[end].c12 = p.pair.c12;
    }
}

STAGE_CODE void load_term(const interaction_arguments *a, int index, perturbed_term *term)
{
    const local_system *s = &a->s;
    const pair_ends none = {{0, 0}, {{0, 0}, {0, 0}}};
    term->ends = none;
    term->reference = term->move = vec3_of(0, 0, 0);
    term->at = s->terms[index];
    term->parameters = a->parameters[term->at.parameters];
    find_links(s, &term->at, term->links);
    if (is_pair(term->parameters.type)) {
        load_pair(s, term);
    } else if (term->parameters.type == TERM_POSITION_RESTRAINT) {
        term->reference = reference_position(s->state, &a->references[END_A], term->at.slot[0]);
        term->move = vec3_sub(reference_position(s->state, &a->references[END_B], term->at.slot[0]),
                              term->reference);
    }
}

STAGE_CODE perturbed_result evaluate_pair(const interaction_arguments *a,
                                          const perturbed_term *term, pair_lambdas lambda)
{
    const float r2 = vec3_norm2(term->links[0]) + PAIR_LEAST_R2;
    perturbed_output found = {{0, 0, 0}, {0, 0}};
    if (term->parameters.type == PERTURBED_EXCLUSION) {
        add_screening(&a->s.model, &term->ends, r2, lambda.coulomb, &found);
    } else if (term->parameters.type == PERTURBED_LISTED_PAIR) {
        const lj_parameters lj = term->ends.lj[END_A];
        const pair_input in = {term->ends.qq[END_A], lj.c6, lj.c12, r2, 1};
        found.pair = pair_interact_any(&a->listed_model, in);
    } else {
        found = perturbed_interact(&a->core, &a->listed_model, &term->ends, r2, lambda);
    }
    const perturbed_result result = {
        {found.pair.lj, found.pair.coulomb, {vec3_scale(-found.pair.f_over_r, term->links[0])}},
        {found.slope, 0}};
    return result;
}

/* Sets the link of a position restraint. */
STAGE_CODE perturbed_result evaluate(const interaction_arguments *a, perturbed_term *term,
                                     term_lambdas lambda, bool with_slope)
{
    const perturbed_parameters *p = &term->parameters;
    if (is_pair(p->type)) {
        return evaluate_pair(a, term, lambda.pair);
    }
    if (p->type == TERM_POSITION_RESTRAINT) {
        term->links[0] = box_separation(&a->s.state->box, position_of(&a->s, term->at.slot[0]),
                                        vec3_add_scaled(term->reference, lambda.own, term->move));
    }
    const mixed_values values = values_at(p, lambda.own);
    const term_parameters mixed = parameters_from(p, values.value);
    perturbed_result result = {term_evaluate(p->type, &mixed, a->s.tables.maps, term->links, 0),
                               {{0, 0}, 0}};
    if (with_slope) {
        result.slope.own =
            term_slope(p, &values, term->links) - vec3_dot(result.out.gradient[0], term->move);
    }
    return result;
}

STAGE_CODE void apply(const interaction_arguments *a, const perturbed_term *term, float lambda,
                      const term_output *out, force_target f, float virial[TENSOR_SIZE])
{
    const int type = term->parameters.type;
    const int slot = term->at.slot[0];
    if (type == TERM_POSITION_RESTRAINT) {
        const vec3 arm = vec3_add_scaled(term->links[0], 1 - lambda,
                                         fixed_reference(&a->references[END_A], slot));
        apply_restraint(slot,
                        vec3_add_scaled(arm, lambda, fixed_reference(&a->references[END_B], slot)),
                        out, f, virial);
    } else {
        apply_links(&term->at, is_pair(type) ? 2 : term_atoms(type), term->links, out, f, virial);
    }
}

STAGE_CODE void add_sums(const interaction_arguments *a, const perturbed_term *term,
                         const perturbed_result *result, sum_table sums)
{
    const local_system *s = &a->s;
    const int type = term->parameters.type;
    const bool is_short_range = type >= PERTURBED_LISTED_PAIR;
    sum_add(sums, is_short_range ? ENERGY_LJ : type, result->out.energy);
    sum_add(sums, is_short_range ? ENERGY_COULOMB : ENERGY_COULOMB_14, result->out.coulomb);
    const sum_table slopes = sums_from(sums, a->states.first_sum + ALCHEMY_NONLINEAR);
    sum_add(slopes, LAMBDA_COULOMB, result->slope.pair.coulomb);
    sum_add(slopes, LAMBDA_VDW, result->slope.pair.vdw);
    sum_add(slopes, term_lambda_component(type), result->slope.own);
    if (s->dynamics.energy_group_count > 1 && is_pair(type)) {
        const sum_table of_groups = group_sums(s, sums, energy_group_of(s, term->at.slot[0]),
                                               energy_group_of(s, term->at.slot[1]));
        sum_add(of_groups, is_short_range ? GROUP_LJ : GROUP_LJ_14, result->out.energy);
        sum_add(of_groups, is_short_range ? GROUP_COULOMB : GROUP_COULOMB_14, result->out.coulomb);
    }
}

STAGE_CODE void add_foreign_term(const interaction_arguments *a, perturbed_term *term,
                                 const term_output *present, bool counts, stage_context context)
{
    const alchemy_states *states = &a->states;
    const int component = term_lambda_component(term->parameters.type);
    const bool with_slopes = context.detail == FOREIGN_ENERGIES_AND_SLOPES;
    const sum_table sums = sums_from(context.sums, states->first_sum + ALCHEMY_FOREIGN);
    for (int k = 0; k < states->foreign.count; k++) {
        const term_lambdas lambda = {
            {lambda_foreign(states, LAMBDA_COULOMB, k), lambda_foreign(states, LAMBDA_VDW, k)},
            lambda_foreign(states, component, k)};
        const perturbed_result there = evaluate(a, term, lambda, with_slopes);
        const float difference =
            (there.out.energy - present->energy) + (there.out.coulomb - present->coulomb);
        team_add(sums, k, counts ? difference : 0);
        if (with_slopes) {
            const float slope = pair_slope_along_path(states, there.slope.pair, k) +
                                there.slope.own * lambda_direction(states, component, k);
            team_add(sums, states->foreign.count + k, counts ? slope : 0);
        }
    }
}

/* For each of them. Members of a team past the last take the first, and drop its results. */
STAGE_CODE void stage_perturbed_terms(const interaction_arguments *a, int index,
                                      stage_context context)
{
    const bool counts = term_among(&a->s, TERM_PERTURBED, TERM_PERTURBED + 1, index) >= 0;
    if (!team_vote(counts)) {
        return;
    }
    perturbed_term term;
    load_term(a, term_among(&a->s, TERM_PERTURBED, TERM_PERTURBED + 1, counts ? index : 0), &term);
    const term_lambdas lambda = {
        {lambda_now(&a->states, LAMBDA_COULOMB, context),
         lambda_now(&a->states, LAMBDA_VDW, context)},
        lambda_now(&a->states, term_lambda_component(term.parameters.type), context)};
    const perturbed_result result = evaluate(a, &term, lambda, context.kind & STEP_VIRIAL);
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    if (counts) {
        apply(a, &term, lambda.own, &result.out, context_forces(context), virial);
    }
    if (!(context.kind & STEP_VIRIAL)) {
        return;
    }
    team_add_tensor(context.sums, SUM_VIRIAL, virial);
    if (counts) {
        add_sums(a, &term, &result, context.sums);
    }
    if (context.detail) {
        add_foreign_term(a, &term, &result.out, counts, context);
    }
}

DEFINE_SUMMING_STAGE(perturbed_terms, interaction_arguments);
