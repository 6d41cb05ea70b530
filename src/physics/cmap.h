/* CMAP: bicubic Hermite interpolation of an energy in two dihedral angles. */
#ifndef SUNDOG_PHYSICS_CMAP_H
#define SUNDOG_PHYSICS_CMAP_H

#include "base/units.h"
#include "base/vec.h"

/* The weights of the values and the slopes at the two ends of a cell, and their derivatives. */
typedef struct {
    int ends[2];
    float value[2], slope[2];
    float value_rate[2], slope_rate[2];
} hermite;

/* The grid starts at -pi, and its slopes are per degree. */
HOST_DEVICE hermite hermite_at(float radians, int side)
{
    const float cell = 360.0F / (float)side;
    const float cells_per_radian = (float)side / (float)(2 * PI);
    const float u = (radians + (float)PI) * cells_per_radian;
    const int first = int_clamp((int)float_min(float_max(u, 0), (float)side), 0, side - 1);
    const float t = u - (float)first;
    const float s = 1 - t;
    const float rise = t * t * (3 - 2 * t);
    const float rate = 6 * t * s * cells_per_radian;
    const float per_radian = cell * cells_per_radian;
    const hermite h = {{first, (first + 1) % side},
                       {1 - rise, rise},
                       {cell * t * s * s, -cell * t * t * s},
                       {-rate, rate},
                       {per_radian * s * (1 - 3 * t), per_radian * t * (3 * t - 2)}};
    return h;
}

/* Returns the energy and its derivatives in phi and psi. */
HOST_DEVICE vec3 cmap_at(const vec4 *grid, int side, float phi, float psi)
{
    const hermite a = hermite_at(phi, side);
    const hermite b = hermite_at(psi, side);
    vec3 out = vec3_of(0, 0, 0);
    UNROLL
    for (int corner = 0; corner < 4; corner++) {
        const int i = corner / 2;
        const int j = corner % 2;
        const vec4 p = grid[a.ends[i] * side + b.ends[j]];
        const float value = b.value[j] * p.x + b.slope[j] * p.z;
        const float slope = b.value[j] * p.y + b.slope[j] * p.w;
        out.x += a.value[i] * value + a.slope[i] * slope;
        out.y += a.value_rate[i] * value + a.slope_rate[i] * slope;
        out.z += a.value[i] * (b.value_rate[j] * p.x + b.slope_rate[j] * p.z) +
                 a.slope[i] * (b.value_rate[j] * p.y + b.slope_rate[j] * p.w);
    }
    return out;
}

#endif
