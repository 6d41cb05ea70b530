/* Listed terms. A term of n atoms is a function of its n - 1 links d[k] = x[k + 1] - x[k], and
 * gives its energy and the gradient with respect to each link. Forces and virial follow from those
 * in the same way for every term. */
#ifndef SUNDOG_PHYSICS_BONDED_H
#define SUNDOG_PHYSICS_BONDED_H

#include "physics/angles.h"
#include "physics/cmap.h"
#include "physics/lennard_jones.h"
#include "physics/restraints.h"
#include "physics/terms.h"

/* On its k-th atom. */
HOST_DEVICE vec3 term_force(const term_output *out, int k)
{
    const vec3 none = vec3_of(0, 0, 0);
    return vec3_sub(k < TERM_MAX_ATOMS - 1 ? out->gradient[k] : none,
                    k > 0 ? out->gradient[k - 1] : none);
}

/* V = k (r - r0)^2 / 2. Returns the gradient. */
HOST_DEVICE vec3 spring(float rest, float k, vec3 d, float *energy)
{
    const float r = sqrtf(vec3_norm2(d));
    const float stretch = r - rest;
    *energy += k * stretch * stretch / 2;
    return vec3_scale(r > 0 ? k * stretch / r : 0, d);
}

HOST_DEVICE void term_bond(const term_input *in, term_output *out)
{
    const term_parameters *p = in->parameters;
    out->gradient[0] = spring(p->harmonic.rest, p->harmonic.k, in->links[0], &out->energy);
}

/* V = k (r^2 - r0^2)^2 / 4 */
HOST_DEVICE void term_gromos_bond(const term_input *in, term_output *out)
{
    const term_parameters *p = in->parameters;
    const float stretch = vec3_norm2(in->links[0]) - p->harmonic.rest;
    out->energy = p->harmonic.k * stretch * stretch / 4;
    out->gradient[0] = vec3_scale(p->harmonic.k * stretch, in->links[0]);
}

/* A restraint potential's distances: it is harmonic below the first, flat up to the second,
 * harmonic up to the third, and linear beyond. */
enum { FLAT_FROM, FLAT_TO, LINEAR_FROM, RESTRAINT_K };

/* For a force constant of 1. Sets the energy, and returns dV/dr. */
HOST_DEVICE float restraint_well(const float *distances, float r, float *energy)
{
    const float beyond =
        r < distances[FLAT_FROM] ? r - distances[FLAT_FROM] : float_max(r - distances[FLAT_TO], 0);
    const float slope = float_min(beyond, distances[LINEAR_FROM] - distances[FLAT_TO]);
    *energy = slope * (beyond - slope / 2);
    return slope;
}

HOST_DEVICE void term_restraint_potential(const term_input *in, term_output *out)
{
    const float *values = in->parameters->series;
    const float r = sqrtf(vec3_norm2(in->links[0]));
    const float slope = values[RESTRAINT_K] * restraint_well(values, r, &out->energy);
    out->energy *= values[RESTRAINT_K];
    out->gradient[0] = vec3_scale(r > 0 ? slope / r : 0, in->links[0]);
}

/* These two set the energy of a bending angle, and return dV/dtheta. */

/* V = k (theta - theta0)^2 / 2 */
HOST_DEVICE float bend_harmonic(const term_parameters *p, const angle *theta, float *energy)
{
    const float bend = angle_radians(theta->sine, theta->cosine) - p->harmonic.rest;
    *energy = p->harmonic.k * bend * bend / 2;
    return p->harmonic.k * bend;
}

/* V = k (cos theta - cos theta0)^2 / 2 */
HOST_DEVICE float bend_cosine(const term_parameters *p, const angle *theta, float *energy)
{
    const float bend = theta->cosine - p->harmonic.rest;
    *energy = p->harmonic.k * bend * bend / 2;
    return p->harmonic.k * bend * -theta->sine;
}

HOST_DEVICE void term_harmonic_angle(const term_input *in, term_output *out)
{
    const angle theta = angle_of_bend(in->links);
    angle_apply(&theta, bend_harmonic(in->parameters, &theta, &out->energy), 2, out->gradient);
}

HOST_DEVICE void term_gromos_angle(const term_input *in, term_output *out)
{
    const angle theta = angle_of_bend(in->links);
    angle_apply(&theta, bend_cosine(in->parameters, &theta, &out->energy), 2, out->gradient);
}

/* GROMOS's angle, over sin^2 theta. */
HOST_DEVICE void term_restricted_angle(const term_input *in, term_output *out)
{
    const angle theta = angle_of_bend(in->links);
    const float slope = bend_cosine(in->parameters, &theta, &out->energy);
    const float inverse2 = 1 / (theta.sine * theta.sine);
    out->energy *= inverse2;
    angle_apply(&theta, slope * inverse2 - 2 * out->energy * theta.cosine / theta.sine, 2,
                out->gradient);
}

/* A harmonic angle, and a bond between its ends. */
HOST_DEVICE void term_urey_bradley(const term_input *in, term_output *out)
{
    const term_parameters *p = in->parameters;
    const angle theta = angle_of_bend(in->links);
    const float slope = bend_harmonic(p, &theta, &out->energy);
    out->gradient[0] = out->gradient[1] =
        spring(p->harmonic.outer_rest, p->harmonic.outer_k, vec3_add(in->links[0], in->links[1]),
               &out->energy);
    angle_apply(&theta, slope, 2, out->gradient);
}

/* These take the cosine and sine of the dihedral angle, set the energy and return dV/dphi. */

/* Up to this multiplicity, the loop over it is unrolled. */
enum { USUAL_MULTIPLICITY = 6 };

HOST_DEVICE void turn_by(float c, float s, float *cosine, float *sine)
{
    const float next = *cosine * c - *sine * s;
    *sine = *sine * c + *cosine * s;
    *cosine = next;
}

/* V = k (1 + cos(n phi - phi0)) */
HOST_DEVICE float torsion_periodic(const term_parameters *p, float c, float s, float *energy)
{
    float cosine = p->torsion.cos0;
    float sine = -p->torsion.sin0;
    UNROLL
    for (int n = 0; n < USUAL_MULTIPLICITY; n++) {
        const bool turns = n < p->torsion.multiplicity;
        turn_by(turns ? c : 1, turns ? s : 0, &cosine, &sine);
    }
    for (int n = USUAL_MULTIPLICITY; n < p->torsion.multiplicity; n++) {
        turn_by(c, s, &cosine, &sine);
    }
    *energy = p->torsion.k * (1 + cosine);
    return -p->torsion.k * (float)p->torsion.multiplicity * sine;
}

/* V = k (phi - phi0)^2 / 2, with the difference in (-pi, pi] and less the slack */
HOST_DEVICE float torsion_harmonic(const term_parameters *p, float c, float s, float *energy)
{
    const float twist = angle_radians(s * p->torsion.cos0 - c * p->torsion.sin0,
                                      c * p->torsion.cos0 + s * p->torsion.sin0);
    const float excess = copysignf(float_max(fabsf(twist) - p->torsion.slack, 0), twist);
    *energy = p->torsion.k * excess * excess / 2;
    return p->torsion.k * excess;
}

/* V = sum of C_n cos^n(phi - pi) */
HOST_DEVICE float torsion_series(const term_parameters *p, float c, float s, float *energy)
{
    float value = p->series[5];
    float slope = 0;
    UNROLL
    for (int n = 4; n >= 0; n--) {
        slope = value - slope * c;
        value = p->series[n] - value * c;
    }
    *energy = value;
    return slope * s;
}

/* Combined bending-torsion multiplies a series by sin^3 of both bending angles. Returns that. */
HOST_DEVICE float bend_torsion(const vec3 *d, term_output *out)
{
    const angle first = angle_of_bend(d);
    const angle second = angle_of_bend(d + 1);
    const float sines = first.sine * second.sine;
    const float rate = 3 * out->energy * sines * sines;
    angle_apply(&first, rate * first.cosine * second.sine, 2, out->gradient);
    angle_apply(&second, rate * second.cosine * first.sine, 2, out->gradient + 1);
    out->energy *= sines * sines * sines;
    return sines * sines * sines;
}

HOST_DEVICE void term_periodic_dihedral(const term_input *in, term_output *out)
{
    const angle phi = angle_of_twist(in->links);
    const float slope = torsion_periodic(in->parameters, phi.cosine, phi.sine, &out->energy);
    angle_apply(&phi, slope, 3, out->gradient);
}

HOST_DEVICE void term_harmonic_dihedral(const term_input *in, term_output *out)
{
    const angle phi = angle_of_twist(in->links);
    const float slope = torsion_harmonic(in->parameters, phi.cosine, phi.sine, &out->energy);
    angle_apply(&phi, slope, 3, out->gradient);
}

HOST_DEVICE void term_dihedral_series(const term_input *in, term_output *out)
{
    const angle phi = angle_of_twist(in->links);
    const float slope = torsion_series(in->parameters, phi.cosine, phi.sine, &out->energy);
    angle_apply(&phi, slope, 3, out->gradient);
}

HOST_DEVICE void term_bending_torsion(const term_input *in, term_output *out)
{
    const angle phi = angle_of_twist(in->links);
    const float slope = torsion_series(in->parameters, phi.cosine, phi.sine, &out->energy);
    angle_apply(&phi, slope * bend_torsion(in->links, out), 3, out->gradient);
}

HOST_DEVICE void term_cmap(const term_input *in, term_output *out)
{
    const term_parameters *p = in->parameters;
    const vec3 *d = in->links;
    const angle phi = angle_of_twist(d);
    const angle psi = angle_of_twist(d + 1);
    const vec3 found =
        cmap_at(in->maps + p->map.first, p->map.side, angle_radians(phi.sine, phi.cosine),
                angle_radians(psi.sine, psi.cosine));
    out->energy = found.x;
    angle_apply(&phi, found.y, 3, out->gradient);
    angle_apply(&psi, found.z, 3, out->gradient + 1);
}

/* Plain Lennard-Jones and Coulomb, with no shift and no cut-off. */
HOST_DEVICE void term_pair(const term_input *in, term_output *out)
{
    const term_parameters *p = in->parameters;
    const vec3 d = in->links[0];
    const float rinv = 1 / sqrtf(vec3_norm2(d) + PAIR_LEAST_R2);
    const float r2inv = rinv * rinv;
    const float r6inv = r2inv * r2inv * r2inv;
    out->energy = LJ_ENERGY(p->pair.c6, p->pair.c12, r6inv, 0, 0);
    out->coulomb = (p->pair.coulomb * in->charges + p->pair.own_coulomb) * rinv;
    out->gradient[0] =
        vec3_scale(-LJ_FORCE(p->pair.c6, p->pair.c12, r6inv, r2inv) - out->coulomb * r2inv, d);
}

#define TERM_FORMULA(NAME, function, atoms, energy, conversion, formula)                           \
    case TERM_##NAME:                                                                              \
        term_##formula(&in, &out);                                                                 \
        break;

/* For a term with forces. The arguments are those of a term_input. Unused gradients are zero. */
HOST_DEVICE term_output term_evaluate(int type, const term_parameters *p, const vec4 *maps,
                                      const vec3 *links, float charges)
{
    const term_input in = {p, links, maps, charges};
    term_output out = {0, 0, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    switch (type) {
        LISTED_TERMS(TERM_FORMULA) // NOLINT(bugprone-branch-clone): types share formulas
    default:
        break;
    }
    return out;
}

#endif
