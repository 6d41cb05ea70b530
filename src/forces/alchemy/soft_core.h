/* A pair whose interaction differs between the end states. Its energy is the sum over those of
 * weight x V(r, absence). The weight is 1 - lambda for A and lambda for B, and the absence is 1
 * less the weight. A soft core keeps V finite at r = 0 while the absence is above 0. */
#ifndef SUNDOG_FORCES_ALCHEMY_SOFT_CORE_H
#define SUNDOG_FORCES_ALCHEMY_SOFT_CORE_H

#include "core/local.h"
#include "physics/pair.h"

typedef struct {
    bool is_gapsys;
    /* Beutler's alpha, or Gapsys's scale. With 0 the core is hard. */
    float coulomb, vdw;
    bool is_squared;            /* the absence, for Beutler's */
    float sigma6, least_sigma6; /* nm^6; the first is for pairs without C6 or C12 */
    float coulomb_cutoff;
} soft_core;

static inline soft_core soft_core_of(const run_settings *s)
{
    const soft_core_settings *given = &s->free_energy.soft_core;
    const bool is_gapsys = given->function == SOFT_CORE_GAPSYS;
    const double sigma6 = pow(is_gapsys ? given->gapsys_sigma : given->sigma, 6);
    const bool softens_coulomb = !is_gapsys && given->acts_on_coulomb;
    const soft_core core = {is_gapsys,
                            (float)(is_gapsys         ? given->gapsys_scale_coulomb
                                    : softens_coulomb ? given->alpha
                                                      : 0),
                            (float)(is_gapsys ? given->gapsys_scale_lj : given->alpha),
                            given->lambda_power == 2,
                            (float)sigma6,
                            softens_coulomb ? (float)sigma6 : 0,
                            (float)s->rcoulomb};
    return core;
}

/* V of one end state. `softening` is its derivative in the absence. */
typedef struct {
    float energy, f_over_r, softening;
} end_potential;

/* What an end state's soft core needs to know, for Coulomb or for Lennard-Jones. */
typedef struct {
    float r2, strength, absence, sigma6;
} end_core;

/* nm^2. It keeps r^-12 within a float, as when a foreign state has a hard core. */
#define HARD_CORE_LEAST_R2 1e-5F

/* Beutler et al., Chem. Phys. Lett. 222, 529 (1994): the ordinary potential, at the distance
 * (alpha sigma^6 absence^p + r^6)^(1/6). */
typedef struct {
    float r2;
    float chain, softening; /* what turns a force over that distance into those of end_potential */
} soft_distance;

HOST_DEVICE soft_distance beutler_distance(const soft_core *core, end_core at)
{
    const float size = core->is_gapsys ? 0 : at.strength * at.sigma6;
    const float added = size * (core->is_squared ? at.absence * at.absence : at.absence);
    const float r2 =
        float_max(added != 0 ? cbrtf(added + at.r2 * at.r2 * at.r2) : at.r2, HARD_CORE_LEAST_R2);
    const float r4inv = 1 / (r2 * r2);
    const soft_distance soft = {r2, at.r2 * at.r2 * r4inv,
                                -size * (core->is_squared ? 2 * at.absence : 1) * r4inv / 6};
    return soft;
}

HOST_DEVICE end_potential beutler_potential(soft_distance soft, float energy, float f_over_r)
{
    const end_potential out = {energy, f_over_r * soft.chain, f_over_r * soft.softening};
    return out;
}

/* Gapsys et al., J. Chem. Theory Comput. 8, 2373 (2012): within a radius that grows as the sixth
 * root of the absence, the force is linear. Adds a power r^-n whose value at the radius is given.
 */
HOST_DEVICE void gapsys_add(float value, float n, float radius, float r, float absence,
                            end_potential *out)
{
    const float depth = 1 - r / radius;
    const float bend = n * (n + 1) * depth;
    out->energy += value * (1 + depth * (n + bend / 2));
    out->f_over_r += value * (n + bend) / (radius * r);
    out->softening -= value * bend * (n + 2) * depth / (12 * absence);
}

HOST_DEVICE float gapsys_radius(const soft_core *core, end_core at, float factor6)
{
    return core->is_gapsys && at.strength > 0 && at.absence > 0
               ? at.strength * sqrtf(cbrtf(factor6 * at.absence))
               : 0;
}

/* With Ewald summation, the soft core acts on 1/r alone, and not on what the mesh takes from it. */
HOST_DEVICE end_potential end_coulomb(const soft_core *core, const pair_model *model, float qq,
                                      end_core at)
{
    const pair_variant bare = {SCREEN_REACTION_FIELD, LJ_UNSWITCHED, false};
    const float radius = gapsys_radius(core, at, 1) * (1 + fabsf(qq / model->coulomb));
    const float within = float_min(radius, core->coulomb_cutoff);
    if (at.r2 < within * within) {
        const pair_input excluded = {qq, 0, 0, at.r2, 0};
        const pair_output field = pair_interact(model, bare, false, excluded);
        end_potential out = {field.coulomb - qq * model->shift, field.f_over_r, 0};
        gapsys_add(qq / within, 1, within, sqrtf(at.r2), at.absence, &out);
        out.softening = within == radius ? out.softening : 0;
        return out;
    }
    const soft_distance soft = beutler_distance(core, at);
    const pair_input in = {model->ewald || soft.r2 < model->cutoff2 ? qq : 0, 0, 0, soft.r2, 1};
    const pair_output hard = pair_interact(model, bare, false, in);
    return beutler_potential(soft, hard.coulomb, hard.f_over_r);
}

HOST_DEVICE end_potential end_lennard_jones(const soft_core *core, const pair_model *model,
                                            lj_parameters lj, end_core at)
{
    const float radius = gapsys_radius(core, at, 26.0F / 7 * at.sigma6);
    if (at.r2 < radius * radius && at.r2 < model->lj_cutoff2) {
        const float r6inv = 1 / (radius * radius * radius * radius * radius * radius);
        end_potential out = {LJ_ENERGY(lj.c6, lj.c12, 0.0F, model->shift6, model->shift12), 0, 0};
        gapsys_add(lj.c12 / 12 * r6inv * r6inv, 12, radius, sqrtf(at.r2), at.absence, &out);
        gapsys_add(-lj.c6 / 6 * r6inv, 6, radius, sqrtf(at.r2), at.absence, &out);
        return out;
    }
    const soft_distance soft = beutler_distance(core, at);
    const pair_variant variant = {SCREEN_REACTION_FIELD, model->switching, true};
    const pair_input in = {0, lj.c6, lj.c12, soft.r2, 1};
    const pair_output hard = lj_interact(model, variant, in, FAST_RSQRT(soft.r2));
    return beutler_potential(soft, hard.lj, hard.f_over_r);
}

typedef struct {
    float coulomb, vdw;
} pair_lambdas;

typedef struct {
    pair_output pair;
    pair_lambdas slope; /* dV/dlambda */
} perturbed_output;

/* An end state without weight may have an infinite force. */
HOST_DEVICE void add_end(end_potential v, int end, float absence, float *energy, float *f_over_r,
                         float *slope)
{
    const float weight = 1 - absence;
    if (weight != 0) {
        *energy += weight * v.energy;
        *f_over_r += weight * v.f_over_r;
        v.energy -= weight * v.softening;
    }
    *slope += end == END_B ? v.energy : -v.energy;
}

/* What the mesh or the reaction field adds to a pair, whether or not it is excluded. That is
 * linear in lambda. Beyond the cut-off it cancels 1/r, or with a Gaussian split nearly all of it.
 */
HOST_DEVICE void add_screening(const pair_model *model, const pair_ends *ends, float r2,
                               float lambda, perturbed_output *out)
{
    const pair_input unit = {1, 0, 0, r2, 0};
    pair_output screen = pair_interact(model, pair_variant_of(model), false, unit);
    if (r2 >= model->cutoff2) {
        const float z = model->beta * sqrtf(r2);
        screen.coulomb = -(model->beta > 0 ? erff(z) : 1) / sqrtf(r2);
        screen.f_over_r = (screen.coulomb + model->beta * (float)M_2_SQRTPI * expf(-z * z)) / r2;
    }
    const float change = ends->qq[END_B] - ends->qq[END_A];
    const float qq = ends->qq[END_A] + lambda * change;
    out->pair.coulomb += qq * screen.coulomb;
    out->pair.f_over_r += qq * screen.f_over_r;
    out->slope.coulomb += change * screen.coulomb;
}

/* For a pair inside the cut-off. One that repels in both end states has no soft core. */
HOST_DEVICE perturbed_output perturbed_interact(const soft_core *core, const pair_model *model,
                                                const pair_ends *ends, float r2,
                                                pair_lambdas lambda)
{
    perturbed_output out = {{0, 0, 0}, {0, 0}};
    const bool is_hard = ends->lj[END_A].c12 > 0 && ends->lj[END_B].c12 > 0;
    UNROLL
    for (int end = 0; end < ENDS; end++) {
        const lj_parameters lj = ends->lj[end];
        const float sigma6 = lj.c6 > 0 && lj.c12 > 0
                                 ? float_max(lj.c12 / (2 * lj.c6), core->least_sigma6)
                                 : core->sigma6;
        if (ends->qq[end] != 0) {
            const end_core at = {r2, is_hard ? 0 : core->coulomb,
                                 end == END_A ? lambda.coulomb : 1 - lambda.coulomb, sigma6};
            add_end(end_coulomb(core, model, ends->qq[end], at), end, at.absence, &out.pair.coulomb,
                    &out.pair.f_over_r, &out.slope.coulomb);
        }
        if (lj.c6 != 0 || lj.c12 != 0) {
            const end_core at = {r2, is_hard ? 0 : core->vdw,
                                 end == END_A ? lambda.vdw : 1 - lambda.vdw, sigma6};
            add_end(end_lennard_jones(core, model, lj, at), end, at.absence, &out.pair.lj,
                    &out.pair.f_over_r, &out.slope.vdw);
        }
    }
    if (model->ewald) {
        add_screening(model, ends, r2, lambda.coulomb, &out);
    }
    return out;
}

#endif
