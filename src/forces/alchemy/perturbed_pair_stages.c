/* The non-bonded pairs of perturbed atoms. */
#include "device/define_stage.h"
#include "forces/alchemy/arguments.h"

STAGE_CODE void add_foreign_pair(const interaction_arguments *a, const pair_ends *ends, float r2,
                                 const pair_output *present, bool with_slopes, sum_table sums)
{
    for (int k = 0; k < a->states.foreign.count; k++) {
        const pair_lambdas lambda = {lambda_foreign(&a->states, LAMBDA_COULOMB, k),
                                     lambda_foreign(&a->states, LAMBDA_VDW, k)};
        float difference = 0;
        pair_lambdas slope = {0, 0};
        if (r2 < a->s.model.cutoff2) {
            const perturbed_output there =
                perturbed_interact(&a->core, &a->s.model, ends, r2, lambda);
            difference = (there.pair.coulomb - present->coulomb) + (there.pair.lj - present->lj);
            slope = there.slope;
        }
        team_add(sums, ALCHEMY_FOREIGN + k, difference);
        if (with_slopes) {
            team_add(sums, ALCHEMY_FOREIGN + a->states.foreign.count + k,
                     pair_slope_along_path(&a->states, slope, k));
        }
    }
}

/* For each pair of the perturbed list. */
STAGE_CODE void stage_perturbed_pairs(const interaction_arguments *a, int index,
                                      stage_context context)
{
    const local_system *s = &a->s;
    const bool is_listed = index < s->state->search.perturbed_pairs;
    if (!team_vote(is_listed)) {
        return;
    }
    const perturbed_pair pair = s->perturbed.pairs[is_listed ? index : 0];
    const int other = entry_index(pair.partner);
    const vec3 d =
        vec3_sub(position_of(s, pair.slot),
                 vec3_add(position_of(s, other), vec4_xyz(s->shifts[entry_shift(pair.partner)])));
    const float r2 = is_listed ? vec3_norm2(d) + PAIR_LEAST_R2 : INFINITY;
    perturbed_output out = {{0, 0, 0}, {0, 0}};
    if (r2 < s->model.cutoff2) {
        const pair_lambdas lambda = {lambda_now(&a->states, LAMBDA_COULOMB, context),
                                     lambda_now(&a->states, LAMBDA_VDW, context)};
        out = perturbed_interact(&a->core, &s->model, &pair.ends, r2, lambda);
        force_add(context_forces(context), pair.slot, vec3_scale(out.pair.f_over_r, d));
        force_add(context_forces(context), other, vec3_scale(-out.pair.f_over_r, d));
    }
    if (!(context.kind & STEP_VIRIAL)) {
        return;
    }
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    tensor_add_outer(virial, -0.5F * out.pair.f_over_r, d, d);
    team_add_tensor(context.sums, SUM_VIRIAL, virial);
    team_add(context.sums, ENERGY_COULOMB, out.pair.coulomb);
    team_add(context.sums, ENERGY_LJ, out.pair.lj);
    const sum_table own = sums_from(context.sums, a->states.first_sum);
    team_add(own, ALCHEMY_NONLINEAR + LAMBDA_COULOMB, out.slope.coulomb);
    team_add(own, ALCHEMY_NONLINEAR + LAMBDA_VDW, out.slope.vdw);
    if (s->dynamics.energy_group_count > 1) {
        const sum_table sums =
            group_sums(s, context.sums, energy_group_of(s, pair.slot), energy_group_of(s, other));
        sum_add(sums, GROUP_COULOMB, out.pair.coulomb);
        sum_add(sums, GROUP_LJ, out.pair.lj);
    }
    if (context.detail) {
        add_foreign_pair(a, &pair.ends, r2, &out.pair,
                         context.detail == FOREIGN_ENERGIES_AND_SLOPES, own);
    }
}

DEFINE_SUMMING_STAGE(perturbed_pairs, interaction_arguments);
