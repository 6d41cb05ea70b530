/* Angles between the links of a term, and their gradients with respect to each link. */
#ifndef SUNDOG_PHYSICS_ANGLES_H
#define SUNDOG_PHYSICS_ANGLES_H

#include "base/units.h"
#include "base/vec.h"

typedef struct {
    float cosine, sine;
    vec3 gradient[3];
} angle;

/* atan2f, to within 3e-7. A CPU's is a call, which is slow and keeps a loop from being vectorised.
 * The coefficients are those of Abramowitz and Stegun, 4.4.49. */
HOST_DEVICE float angle_radians(float sine, float cosine)
{
    if (IN_KERNEL) {
        return atan2f(sine, cosine);
    }
    const float terms[] = {-0.0161657367F, 0.0429096138F, -0.0752896400F, 0.1065626393F,
                           -0.1420889944F, 0.1999355085F, -0.3333314528F};
    const float larger = float_max(fabsf(sine), fabsf(cosine));
    const float t = larger > 0 ? float_min(fabsf(sine), fabsf(cosine)) / larger : 0;
    float series = 0.0028662257F;
    UNROLL
    for (int k = 0; k < LENGTH(terms); k++) {
        series = series * (t * t) + terms[k];
    }
    const float least = t + t * (t * t) * series;
    const float acute = fabsf(sine) > fabsf(cosine) ? (float)(PI / 2) - least : least;
    return copysignf(cosine < 0 ? (float)PI - acute : acute, sine);
}

/* Between d[0] reversed and d[1]. A straight angle has no direction to bend in, and no gradient. */
HOST_DEVICE angle angle_of_bend(const vec3 *d)
{
    const vec3 normal = vec3_cross(d[0], d[1]);
    const float area = sqrtf(vec3_norm2(normal));
    const float lengths2 = vec3_norm2(d[0]) * vec3_norm2(d[1]);
    const float scale = lengths2 > 0 ? 1 / sqrtf(lengths2) : 0;
    angle out = {-vec3_dot(d[0], d[1]) * scale, area * scale, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    if (area > 1e-12F) {
        out.gradient[0] = vec3_scale(1 / (area * vec3_norm2(d[0])), vec3_cross(normal, d[0]));
        out.gradient[1] = vec3_scale(1 / (area * vec3_norm2(d[1])), vec3_cross(d[1], normal));
    }
    return out;
}

/* IUPAC's, with zero for cis. Three atoms in a line give it no gradient. */
HOST_DEVICE angle angle_of_twist(const vec3 *d)
{
    const vec3 m = vec3_cross(d[0], d[1]);
    const vec3 n = vec3_cross(d[1], d[2]);
    const float m2 = vec3_norm2(m);
    const float n2 = vec3_norm2(n);
    const float axis2 = vec3_norm2(d[1]);
    const float axis = sqrtf(axis2);
    const float scale = m2 * n2 > 0 ? 1 / sqrtf(m2 * n2) : 0;
    angle out = {scale > 0 ? vec3_dot(m, n) * scale : 1,
                 axis * vec3_dot(d[0], n) * scale,
                 {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    if (float_min(m2, n2) > 1.2e-7F * axis2) {
        out.gradient[0] = vec3_scale(axis / m2, m);
        out.gradient[2] = vec3_scale(axis / n2, n);
        out.gradient[1] =
            vec3_add_scaled(vec3_scale(-vec3_dot(d[0], d[1]) / axis2, out.gradient[0]),
                            -vec3_dot(d[2], d[1]) / axis2, out.gradient[2]);
    }
    return out;
}

/* Adds dV/dangle times the gradients of its first `links`. */
HOST_DEVICE void angle_apply(const angle *a, float slope, int links, vec3 *gradient)
{
    UNROLL
    for (int k = 0; k < links; k++) {
        gradient[k] = vec3_add_scaled(gradient[k], slope, a->gradient[k]);
    }
}

#endif
