/* Smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577, 1995), of order 4. */
#ifndef SUNDOG_PHYSICS_PME_H
#define SUNDOG_PHYSICS_PME_H

#include "base/box.h"
#include "base/units.h"
#include "physics/nonbonded.h"

enum { PME_ORDER = 4 };

/* The weights of four successive grid points, and their derivatives in t. */
typedef struct {
    float weight[PME_ORDER], slope[PME_ORDER];
} spline;

/* For an atom at the fraction t of a grid spacing. */
HOST_DEVICE spline spline_at(float t)
{
    const float u = 1 - t;
    const float sixth = 1.0F / 6;
    const spline s = {{sixth * u * u * u, t * t * (0.5F * t - 1) + 4 * sixth,
                       u * u * (0.5F * u - 1) + 4 * sixth, sixth * t * t * t},
                      {-0.5F * u * u, t * (1.5F * t - 2), -u * (1.5F * u - 2), 0.5F * t * t}};
    return s;
}

/* Undoes the splines' smoothing of mode m out of n, along one axis. */
HOST_DEVICE double spline_correction(int m, int n, int order)
{
    (void)order;
    const double amplitude = (2 + cos(2 * PI * m / n)) / 3;
    return 1 / (amplitude * amplitude);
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
