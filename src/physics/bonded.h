/* Listed terms. A term of n atoms is a function of its n - 1 links d[k] = x[k + 1] - x[k], and
 * gives its energy and the gradient with respect to each link. Forces and virial follow from those
 * in the same way for every term. */
#ifndef SUNDOG_PHYSICS_BONDED_H
#define SUNDOG_PHYSICS_BONDED_H

#include "physics/pair.h"
#include "physics/terms.h"

typedef struct {
    float energy;
    float coulomb; /* a 1-4 pair's second energy */
    vec3 gradient[TERM_MAX_ATOMS - 1];
} term_output;

/* V = k (r - r0)^2 / 2 */
HOST_DEVICE void term_bond(const term_parameters *p, vec3 d, term_output *out)
{
    const float r = sqrtf(vec3_norm2(d));
    const float stretch = r - p->harmonic.rest;
    out->energy = p->harmonic.k * stretch * stretch / 2;
    out->gradient[0] = vec3_scale(r > 0 ? p->harmonic.k * stretch / r : 0, d);
}

/* V = k (theta - theta0)^2 / 2. A straight angle has no direction to bend in, and so no force. */
HOST_DEVICE void term_angle(const term_parameters *p, const vec3 *d, term_output *out)
{
    const vec3 normal = vec3_cross(d[0], d[1]);
    const float area = sqrtf(vec3_norm2(normal));
    const float bend = atan2f(area, -vec3_dot(d[0], d[1])) - p->harmonic.rest;
    out->energy = p->harmonic.k * bend * bend / 2;
    if (area > 1e-12F) {
        const float torque = p->harmonic.k * bend / area;
        out->gradient[0] = vec3_scale(torque / vec3_norm2(d[0]), vec3_cross(normal, d[0]));
        out->gradient[1] = vec3_scale(torque / vec3_norm2(d[1]), vec3_cross(d[1], normal));
    }
}

/* These take the cosine and sine of the dihedral angle, set the energy and return dV/dphi. */

/* V = k (1 + cos(n phi - phi0)) */
HOST_DEVICE float torsion_periodic(const term_parameters *p, float c, float s, float *energy)
{
    float cosine = p->torsion.cos0;
    float sine = -p->torsion.sin0;
    for (int n = 0; n < p->torsion.multiplicity; n++) {
        const float next = cosine * c - sine * s;
        sine = sine * c + cosine * s;
        cosine = next;
    }
    *energy = p->torsion.k * (1 + cosine);
    return -p->torsion.k * (float)p->torsion.multiplicity * sine;
}

/* V = k (phi - phi0)^2 / 2, with the difference in (-pi, pi] */
HOST_DEVICE float torsion_harmonic(const term_parameters *p, float c, float s, float *energy)
{
    const float twist = atan2f(s * p->torsion.cos0 - c * p->torsion.sin0,
                               c * p->torsion.cos0 + s * p->torsion.sin0);
    *energy = p->torsion.k * twist * twist / 2;
    return p->torsion.k * twist;
}

/* V = sum of C_n cos^n(phi - pi) */
HOST_DEVICE float torsion_ryckaert(const term_parameters *p, float c, float s, float *energy)
{
    float value = p->ryckaert[5];
    float slope = 0;
    UNROLL
    for (int n = 4; n >= 0; n--) {
        slope = value - slope * c;
        value = p->ryckaert[n] - value * c;
    }
    *energy = value;
    return slope * s;
}

/* The angle is IUPAC's, with zero for cis. Three atoms in a line give it no gradient. */
HOST_DEVICE void term_dihedral(int type, const term_parameters *p, const vec3 *d, term_output *out)
{
    const vec3 m = vec3_cross(d[0], d[1]);
    const vec3 n = vec3_cross(d[1], d[2]);
    const float m2 = vec3_norm2(m);
    const float n2 = vec3_norm2(n);
    const float axis2 = vec3_norm2(d[1]);
    const float axis = sqrtf(axis2);
    const bool defined = float_min(m2, n2) > 1.2e-7F * axis2;
    const float scale = m2 * n2 > 0 ? 1 / sqrtf(m2 * n2) : 0;
    const float c = scale > 0 ? vec3_dot(m, n) * scale : 1;
    const float s = axis * vec3_dot(d[0], n) * scale;
    const float slope = type == TERM_RYCKAERT_BELLEMANS ? torsion_ryckaert(p, c, s, &out->energy)
                        : type == TERM_IMPROPER         ? torsion_harmonic(p, c, s, &out->energy)
                                                        : torsion_periodic(p, c, s, &out->energy);
    if (defined) {
        out->gradient[0] = vec3_scale(slope * axis / m2, m);
        out->gradient[2] = vec3_scale(slope * axis / n2, n);
        out->gradient[1] =
            vec3_add_scaled(vec3_scale(-vec3_dot(d[0], d[1]) / axis2, out->gradient[0]),
                            -vec3_dot(d[2], d[1]) / axis2, out->gradient[2]);
    }
}

/* Plain Lennard-Jones and Coulomb, with no shift and no cut-off. */
HOST_DEVICE void term_pair(const term_parameters *p, vec3 d, float charges, term_output *out)
{
    const float rinv = 1 / sqrtf(vec3_norm2(d) + PAIR_LEAST_R2);
    const float r2inv = rinv * rinv;
    const float r6inv = r2inv * r2inv * r2inv;
    out->energy = lj_energy(p->pair.c6, p->pair.c12, r6inv, 0, 0);
    out->coulomb = p->pair.coulomb * charges * rinv;
    out->gradient[0] =
        vec3_scale(-lj_force(p->pair.c6, p->pair.c12, r6inv, r2inv) - out->coulomb * r2inv, d);
}

/* `charges` is the product of the first two atoms' charges. Unused gradients are zero. */
HOST_DEVICE term_output term_evaluate(int type, const term_parameters *p, const vec3 *d,
                                      float charges)
{
    term_output out = {0, 0, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    if (type == TERM_BOND) {
        term_bond(p, d[0], &out);
    } else if (type == TERM_ANGLE) {
        term_angle(p, d, &out);
    } else if (type == TERM_PAIR_14) {
        term_pair(p, d[0], charges, &out);
    } else {
        term_dihedral(type, p, d, &out);
    }
    return out;
}

#endif
