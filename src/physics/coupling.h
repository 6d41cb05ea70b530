/* Thermostats and barostats. `period` is the time between two applications, in ps. */
#ifndef SUNDOG_PHYSICS_COUPLING_H
#define SUNDOG_PHYSICS_COUPLING_H

#include "model/settings.h"
#include "physics/random.h"

HOST_DEVICE double temperature_of(double kinetic, double degrees_of_freedom)
{
    return degrees_of_freedom > 0 ? 2 * kinetic / (degrees_of_freedom * BOLTZMANN) : 0;
}

/* These return the factor for the group's velocities. */

STAGE_CODE double thermostat_berendsen(const thermostat_group *group, double kinetic, double period)
{
    const double temperature = temperature_of(kinetic, group->degrees_of_freedom);
    if (!(group->tau > 0 && temperature > 0)) {
        return 1;
    }
    const double square =
        1 + period / group->tau * (fmax(group->temperature, 0.0) / temperature - 1);
    return sqrt(fmin(fmax(square, 0.8 * 0.8), 1.25 * 1.25));
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007), equation A7. */
STAGE_CODE double thermostat_v_rescale(const thermostat_group *group, double kinetic, double period,
                                       random_stream *noise)
{
    if (!(group->tau >= 0 && group->degrees_of_freedom > 0 && kinetic > 0)) {
        return 1;
    }
    const double memory = group->tau > 0 ? exp(-period / group->tau) : 0;
    const double fresh = (1 - memory) * BOLTZMANN * fmax(group->temperature, 0.0) / (2 * kinetic);
    const double along = sqrt(memory) + sqrt(fresh) * random_normal(noise);
    return sqrt(along * along + fresh * random_chi_squared(noise, group->degrees_of_freedom - 1));
}

typedef struct {
    int method;
    double pressure;    /* bar */
    double response;    /* compressibility x period / tau-p, in 1/bar */
    double temperature; /* K */
} barostat_settings;

/* The factor for all lengths. C-rescale is Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020),
 * in the logarithm of the volume. */
STAGE_CODE double barostat_scale(const barostat_settings *barostat, double pressure, double volume,
                                 random_stream *noise)
{
    const double strain = barostat->response * (pressure - barostat->pressure);
    if (barostat->method == BAROSTAT_BERENDSEN) {
        return 1 + strain / 3;
    }
    const double thermal = BOLTZMANN * barostat->temperature * BAR_PER_UNIT / volume;
    return exp((strain + sqrt(2 * thermal * barostat->response) * random_normal(noise)) / 3);
}

#endif
