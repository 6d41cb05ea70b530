/* Smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577, 1995)). The order of
 * the splines is the number of grid points that an atom touches along an axis. */
#ifndef SUNDOG_PHYSICS_PME_H
#define SUNDOG_PHYSICS_PME_H

#include "base/box.h"
#include "base/units.h"
#include "model/settings.h"
#include "physics/nonbonded.h"

/* The weights of successive grid points, and their derivatives in t. Past the order they are 0. */
typedef struct {
    float weight[PME_MOST_ORDER], slope[PME_MOST_ORDER];
} spline;

HOST_DEVICE spline spline_cubic(float t)
{
    const float u = 1 - t;
    const float sixth = 1.0F / 6;
    const spline s = {{sixth * u * u * u, t * t * (0.5F * t - 1) + 4 * sixth,
                       u * u * (0.5F * u - 1) + 4 * sixth, sixth * t * t * t, 0, 0},
                      {-0.5F * u * u, t * (1.5F * t - 2), -u * (1.5F * u - 2), 0.5F * t * t, 0, 0}};
    return s;
}

/* From the spline of the order below, by the B-splines' recursion. */
HOST_DEVICE spline spline_raised(spline lower, float t, int order)
{
    const float share = 1.0F / (float)(order - 1);
    spline s = lower;
    UNROLL
    for (int k = 0; k < PME_MOST_ORDER; k++) {
        const float before = k > 0 ? lower.weight[int_max(k - 1, 0)] : 0;
        if (k < order) {
            s.slope[k] = before - lower.weight[k];
            s.weight[k] = share * ((t + (float)(order - 1 - k)) * before +
                                   ((float)(k + 1) - t) * lower.weight[k]);
        }
    }
    return s;
}

/* For an atom at the fraction t of a grid spacing. */
HOST_DEVICE spline spline_at(float t, int order)
{
    spline s = spline_cubic(t);
    UNROLL
    for (int next = PME_LEAST_ORDER + 1; next <= PME_MOST_ORDER; next++) {
        if (next <= order) {
            s = spline_raised(s, t, next);
        }
    }
    return s;
}

/* Undoes the splines' smoothing of mode m out of n, along one axis. An odd order wipes out the mode
 * n / 2, which then gets the correction of its neighbours, as in GROMACS. */
HOST_DEVICE double spline_correction(int m, int n, int order)
{
    const int mode = order % 2 == 1 && 2 * m == n ? m - 1 : m;
    const spline s = spline_at(0, order);
    double amplitude = 0;
    double total = 0; /* 1, but for rounding */
    for (int k = 0; k < order; k++) {
        amplitude += s.weight[k] * cos(PI * (2 * k + 2 - order) * mode / n);
        total += s.weight[k];
    }
    return total * total / (amplitude * amplitude);
}

/* A mode with structure factor S and wave vector m has the energy E = influence |S|^2 / 2, and the
 * virial E (stress m m^T - 1) / 2. */
typedef struct {
    float influence, stress;
} pme_mode;

HOST_DEVICE pme_mode pme_mode_at(const pair_model *model, const periodic_box *box, float m2)
{
    const float decay = (float)(PI * PI) / (model->beta * model->beta);
    const float inverse_volume = box->inverse.x * box->inverse.y * box->inverse.z;
    pme_mode mode = {0, 0};
    /* Past e^-50 nothing is left but subnormal numbers, which are slow. */
    if (m2 > 0 && decay * m2 < 50) {
        mode.influence = model->coulomb * inverse_volume * expf(-decay * m2) / ((float)PI * m2);
        mode.stress = 2 * (1 / m2 + decay);
    }
    return mode;
}

#endif
