/* Barostats. Each gives the matrix that positions, as rows, are multiplied by. */
#ifndef SUNDOG_PHYSICS_BAROSTATS_H
#define SUNDOG_PHYSICS_BAROSTATS_H

#include "model/settings.h"
#include "physics/random.h"

typedef struct {
    int method, shape;
    matrix pressure, compressibility; /* as in run_settings */
    double period, tau;               /* ps between two applications, and tau-p */
} barostat_settings;

static inline barostat_settings barostat_settings_of(const run_settings *s)
{
    const barostat_settings barostat = {
        s->choices[CHOICE_BAROSTAT], s->choices[CHOICE_PRESSURE_SHAPE], s->pressure,
        s->compressibility,          s->every.barostat * s->dt,         s->tau_p};
    return barostat;
}

/* The pressure less its reference, with the diagonal averaged over the axes that move together. A
 * surface tension is not accounted for. */
STAGE_CODE matrix barostat_excess(const barostat_settings *barostat, const matrix *pressure)
{
    const double lateral = (pressure->m[0][0] + pressure->m[1][1]) / 2;
    const double mean = matrix_trace(pressure) / 3;
    const matrix felt = barostat->shape == PRESSURE_ANISOTROPIC ? *pressure
                        : barostat->shape == PRESSURE_ISOTROPIC
                            ? matrix_diagonal(mean, mean, mean)
                            : matrix_diagonal(lateral, lateral, pressure->m[2][2]);
    return matrix_add_scaled(felt, -1, &barostat->pressure);
}

/* The lateral pressure less the one that gives the reference tension, across this length. */
STAGE_CODE double tension_excess(const barostat_settings *barostat, const matrix *pressure,
                                 double normal_pressure, double length)
{
    return (pressure->m[0][0] + pressure->m[1][1]) / 2 - normal_pressure +
           barostat->pressure.m[0][0] / length;
}

STAGE_CODE matrix barostat_berendsen(const barostat_settings *barostat, const matrix *pressure,
                                     const matrix *box)
{
    const double share = barostat->period / barostat->tau;
    const matrix *compressibility = &barostat->compressibility;
    const matrix excess = barostat_excess(barostat, pressure);
    matrix scaling = matrix_diagonal(1, 1, 1);
    if (barostat->shape != PRESSURE_SURFACE_TENSION) {
        for (int k = 0; k < 9; k++) {
            scaling.m[k / 3][k % 3] +=
                compressibility->m[k / 3][k % 3] * share * excess.m[k / 3][k % 3] / 3;
        }
        return matrix_folded(scaling);
    }
    /* The area answers to the normal pressure and the length that the step will leave. */
    const double relief = compressibility->m[2][2] != 0 ? share * excess.m[2][2] : 0;
    scaling.m[2][2] += compressibility->m[2][2] * relief;
    const double lateral = tension_excess(barostat, pressure, pressure->m[2][2] - relief,
                                          scaling.m[2][2] * box->m[2][2]);
    scaling.m[0][0] = scaling.m[1][1] = 1 + compressibility->m[0][0] * share * lateral / 2;
    return scaling;
}

/* Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020), in the logarithm of the volume, or of the
 * area and the length. Returns the factor for each of `axes` that move together. */
STAGE_CODE double c_rescale_factor(double response, double excess, double thermal, int axes,
                                   random_stream *noise)
{
    const double drift = response * axes / 3;
    return exp((drift * excess + sqrt(2 * thermal * drift) * random_normal(noise)) / axes);
}

STAGE_CODE matrix barostat_c_rescale(const barostat_settings *barostat, const matrix *pressure,
                                     const matrix *box, double temperature, random_stream *noise)
{
    const double share = barostat->period / barostat->tau;
    const double volume = box->m[0][0] * box->m[1][1] * box->m[2][2];
    const double thermal = BOLTZMANN * temperature * BAR_PER_UNIT / volume;
    const matrix excess = barostat_excess(barostat, pressure);
    const bool together = barostat->shape == PRESSURE_ISOTROPIC;
    const double lateral =
        barostat->shape == PRESSURE_SURFACE_TENSION
            ? tension_excess(barostat, pressure, barostat->pressure.m[2][2], box->m[2][2])
            : excess.m[0][0];
    const double across = c_rescale_factor(share * barostat->compressibility.m[0][0], lateral,
                                           thermal, together ? 3 : 2, noise);
    return matrix_diagonal(across, across,
                           together ? across
                                    : c_rescale_factor(share * barostat->compressibility.m[2][2],
                                                       excess.m[2][2], thermal, 1, noise));
}

/* ---- Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981) ---- */

/* The inverse mass of an element of the box, for which tau-p is about the period. */
STAGE_CODE double parrinello_rahman_mobility(const barostat_settings *barostat, const matrix *box,
                                             int row, int column)
{
    const double longest = fmax(box->m[0][0], fmax(box->m[1][1], box->m[2][2]));
    return 4 * PI * PI * barostat->compressibility.m[row][column] /
           (3 * barostat->tau * barostat->tau * longest);
}

/* The force on each element of the box: V b^-T (P - P0). */
STAGE_CODE matrix parrinello_rahman_force(const barostat_settings *barostat, const matrix *pressure,
                                          const matrix *box)
{
    matrix excess = matrix_add_scaled(*pressure, -1, &barostat->pressure);
    for (int axis = 0; axis < 2 && barostat->shape == PRESSURE_SURFACE_TENSION; axis++) {
        /* GROMACS divides by the edge along this axis, and so misses the reference tension. */
        excess.m[axis][axis] = tension_excess(barostat, pressure, pressure->m[2][2], box->m[2][2]);
    }
    const double volume = box->m[0][0] * box->m[1][1] * box->m[2][2];
    const matrix inverse = matrix_inverse(box);
    matrix transposed;
    for (int k = 0; k < 9; k++) {
        transposed.m[k / 3][k % 3] = volume * inverse.m[k % 3][k / 3];
    }
    return matrix_folded(matrix_product(&transposed, &excess));
}

/* Accelerates the box over one period. Returns its rate of strain, in 1/ps. */
STAGE_CODE matrix parrinello_rahman_push(const barostat_settings *barostat, const matrix *pressure,
                                         const matrix *box, matrix *velocity)
{
    const matrix force = parrinello_rahman_force(barostat, pressure, box);
    const int shape = barostat->shape;
    /* So many axes move together, and so many of the box vectors' components with them. */
    const int tied = shape == PRESSURE_ISOTROPIC ? 3 : shape == PRESSURE_ANISOTROPIC ? 0 : 2;
    const int tied_rows = shape == PRESSURE_SEMI_ISOTROPIC ? 3 : tied;
    double stretch = velocity->m[0][0] / box->m[0][0];
    for (int axis = 0; axis < tied; axis++) {
        stretch += barostat->period * parrinello_rahman_mobility(barostat, box, 0, 0) *
                   force.m[axis][axis] / box->m[axis][axis] / tied;
    }
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column <= row; column++) {
            double *v = &velocity->m[row][column];
            *v = row < tied_rows && column < tied
                     ? stretch * box->m[row][column]
                     : *v + barostat->period *
                                parrinello_rahman_mobility(barostat, box, row, column) *
                                force.m[row][column];
        }
    }
    const matrix inverse = matrix_inverse(box);
    const matrix rate = matrix_product(&inverse, velocity);
    return matrix_shears(&barostat->compressibility)
               ? rate
               : matrix_diagonal(rate.m[0][0], rate.m[1][1], rate.m[2][2]);
}

/* Its part of the conserved energy: that of its motion, and P0 V. */
STAGE_CODE double parrinello_rahman_energy(const barostat_settings *barostat, const matrix *box,
                                           const matrix *velocity)
{
    double energy =
        box->m[0][0] * box->m[1][1] * box->m[2][2] * matrix_trace(&barostat->pressure) / 3;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column <= row; column++) {
            const double mobility = parrinello_rahman_mobility(barostat, box, row, column);
            const double v = velocity->m[row][column];
            energy += mobility > 0 ? v * v / (2 * mobility) : 0;
        }
    }
    return energy / BAR_PER_UNIT;
}

#endif
