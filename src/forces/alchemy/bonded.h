/* Bonded terms and restraints that have a B state. Their parameters are linear in lambda, so
 * physics/bonded.h gives their energies and forces, and this adds dV/dlambda. */
#ifndef SUNDOG_FORCES_ALCHEMY_BONDED_H
#define SUNDOG_FORCES_ALCHEMY_BONDED_H

#include "model/free_energy.h"
#include "physics/bonded.h"

enum { PERTURBED_VALUES = 6 };

/* These two follow the types of terms with forces. */
enum { PERTURBED_LISTED_PAIR = TERM_FORCE_TYPES, PERTURBED_EXCLUSION };

/* The values are the `series` of term_parameters, except that a torsion has these. */
enum { TORSION_ANGLE, TORSION_K, TORSION_SLACK };

typedef struct {
    int type, multiplicity;
    float ends[ENDS][PERTURBED_VALUES];
} perturbed_parameters;

typedef struct {
    float value[PERTURBED_VALUES], rate[PERTURBED_VALUES];
} mixed_values;

HOST_DEVICE bool term_is_periodic(int type)
{
    return type == TERM_PROPER || type == TERM_PERIODIC_IMPROPER;
}

HOST_DEVICE bool term_is_torsion(int type)
{
    return term_is_periodic(type) || type == TERM_IMPROPER || type == TERM_DIHEDRAL_RESTRAINT;
}

HOST_DEVICE int term_lambda_component(int type)
{
    const bool restrains = type == TERM_RESTRAINT_POTENTIAL || type == TERM_POSITION_RESTRAINT ||
                           type == TERM_DIHEDRAL_RESTRAINT;
    return restrains ? LAMBDA_RESTRAINT : LAMBDA_BONDED;
}

HOST_DEVICE mixed_values values_at(const perturbed_parameters *p, float lambda)
{
    mixed_values v;
    UNROLL
    for (int k = 0; k < PERTURBED_VALUES; k++) {
        v.rate[k] = p->ends[END_B][k] - p->ends[END_A][k];
        v.value[k] = p->ends[END_A][k] + lambda * v.rate[k];
    }
    return v;
}

HOST_DEVICE term_parameters parameters_from(const perturbed_parameters *p, const float *values)
{
    term_parameters out;
    UNROLL
    for (int k = 0; k < PERTURBED_VALUES; k++) {
        out.series[k] = values[k];
    }
    if (term_is_torsion(p->type)) {
        out.torsion.cos0 = cosf(values[TORSION_ANGLE]);
        out.torsion.sin0 = sinf(values[TORSION_ANGLE]);
        out.torsion.k = values[TORSION_K];
        out.torsion.multiplicity = p->multiplicity;
        out.torsion.slack = values[TORSION_SLACK];
    }
    return out;
}

/* Of k (x - rest)^2 / 2, where the rest is the value at `first`, and k the next. */
HOST_DEVICE float harmonic_slope(const mixed_values *v, int first, float x)
{
    const float excess = x - v->value[first];
    return excess * (v->rate[first + 1] * excess / 2 - v->value[first + 1] * v->rate[first]);
}

HOST_DEVICE float torsion_slope(const perturbed_parameters *p, const mixed_values *v,
                                const angle *phi)
{
    term_parameters unit = parameters_from(p, v->value);
    unit.torsion.k = 1;
    float energy = 0;
    float of_angle = 0; /* the derivative in the phase or the rest angle */
    float of_slack = 0;
    if (term_is_periodic(p->type)) {
        torsion_periodic(&unit, phi->cosine, phi->sine, &energy);
        /* A quarter turn of the phase makes the cosine its derivative. */
        turn_by(0, 1, &unit.torsion.cos0, &unit.torsion.sin0);
        torsion_periodic(&unit, phi->cosine, phi->sine, &of_angle);
        of_angle -= 1;
    } else {
        of_angle = -torsion_harmonic(&unit, phi->cosine, phi->sine, &energy);
        of_slack = -fabsf(of_angle);
    }
    return v->rate[TORSION_K] * energy + v->value[TORSION_K] * (of_angle * v->rate[TORSION_ANGLE] +
                                                                of_slack * v->rate[TORSION_SLACK]);
}

HOST_DEVICE float restraint_potential_slope(const mixed_values *v, float r)
{
    float energy = 0;
    const float force = restraint_well(v->value, r, &energy);
    const float linear = r < v->value[FLAT_FROM] ? 0 : float_max(r - v->value[LINEAR_FROM], 0);
    const float of_distances =
        linear * (v->rate[LINEAR_FROM] - v->rate[FLAT_TO]) -
        force * (r < v->value[FLAT_FROM] ? v->rate[FLAT_FROM] : v->rate[FLAT_TO]);
    return v->rate[RESTRAINT_K] * energy + v->value[RESTRAINT_K] * of_distances;
}

/* At fixed links. For a position restraint, that leaves out the move of its reference. */
HOST_DEVICE float term_slope(const perturbed_parameters *p, const mixed_values *v,
                             const vec3 *links)
{
    const float r2 = vec3_norm2(links[0]);
    if (term_is_torsion(p->type)) {
        const angle phi = angle_of_twist(links);
        return torsion_slope(p, v, &phi);
    }
    const angle theta = angle_of_bend(links);
    switch (p->type) {
    case TERM_BOND:
    case TERM_HARMONIC:
        return harmonic_slope(v, 0, sqrtf(r2));
    case TERM_GROMOS_BOND:
        return harmonic_slope(v, 0, r2) / 2;
    case TERM_RESTRAINT_POTENTIAL:
        return restraint_potential_slope(v, sqrtf(r2));
    case TERM_GROMOS_ANGLE:
        return harmonic_slope(v, 0, theta.cosine);
    case TERM_ANGLE:
    case TERM_UREY_BRADLEY:
        return harmonic_slope(v, 0, angle_radians(theta.sine, theta.cosine)) +
               (p->type == TERM_ANGLE
                    ? 0
                    : harmonic_slope(v, 2, sqrtf(vec3_norm2(vec3_add(links[0], links[1])))));
    default: {
        /* The rest are linear in their parameters. */
        const term_parameters rates = parameters_from(p, v->rate);
        return term_evaluate(p->type == TERM_POSITION_RESTRAINT ? TERM_POSITION_RESTRAINT
                                                                : TERM_RYCKAERT_BELLEMANS,
                             &rates, NULL, links, 0)
            .energy;
    }
    }
}

#endif
