/* Thermostats. `period` is the time between two applications, in ps. */
#ifndef SUNDOG_PHYSICS_THERMOSTATS_H
#define SUNDOG_PHYSICS_THERMOSTATS_H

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
    const double square = 1 + period / group->tau * (group->temperature / temperature - 1);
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
    const double fresh = (1 - memory) * BOLTZMANN * group->temperature / (2 * kinetic);
    const double along = sqrt(memory) + sqrt(fresh) * random_normal(noise);
    return sqrt(along * along + fresh * random_chi_squared(noise, group->degrees_of_freedom - 1));
}

/* Nose-Hoover, with a chain of one, in the form dxi/dt = (T - T0) / Q. Returns 1 / Q for a group
 * that starts at its reference temperature. */
HOST_DEVICE double nose_hoover_mobility(const thermostat_group *group)
{
    const double turn = group->tau / (2 * PI);
    return turn > 0 && group->temperature > 0 ? 1 / (turn * turn * group->temperature) : 0;
}

STAGE_CODE void nose_hoover_advance(const thermostat_group *group, double mobility, double kinetic,
                                    double period, double *friction, double *integral)
{
    const double before = *friction;
    *friction += period * mobility *
                 (temperature_of(kinetic, group->degrees_of_freedom) - group->temperature);
    *integral += period * (before + *friction) / 2;
}

/* Its part of the conserved energy. */
STAGE_CODE double nose_hoover_energy(const thermostat_group *group, double mobility,
                                     double friction, double integral)
{
    const double motion = mobility > 0 ? friction * friction / (2 * mobility) : 0;
    return BOLTZMANN * group->degrees_of_freedom * (motion + integral * group->temperature);
}

/* One step of friction and noise (Goga et al., J. Chem. Theory Comput. 8, 3637, 2012). `memory` is
 * exp(-dt / tau). */
STAGE_CODE vec3 langevin_kick(vec3 v, float memory, float temperature, float mass,
                              random_stream *noise)
{
    const float spread2 = (float)BOLTZMANN * temperature * (1 - memory) * (1 + memory) / mass;
    return vec3_add_scaled(vec3_scale(memory, v), sqrtf(spread2), random_normal_vector(noise));
}

/* The group, with the reference temperature that annealing gives it at this time. */
HOST_DEVICE thermostat_group annealed(thermostat_group group, const annealing_point *all,
                                      double time)
{
    if (group.annealing != ANNEALING_NONE) {
        const annealing_point *from = all + group.first_point;
        const annealing_point *last = from + group.point_count - 1;
        time = group.annealing == ANNEALING_PERIODIC ? fmod(time, last->time) : time;
        while (from < last && time > from[1].time) {
            from++;
        }
        const annealing_point *to = from < last ? from + 1 : last;
        const double share =
            to->time > from->time ? (time - from->time) / (to->time - from->time) : 1;
        group.temperature = from->temperature + share * (to->temperature - from->temperature);
    }
    group.temperature = fmax(group.temperature, 0.0);
    return group;
}

/* What the thermostats and the friction of an input draw on. */
typedef struct {
    const thermostat_group *groups;
    const annealing_point *annealing_points;
    int64_t seed;
} heat_bath;

HOST_DEVICE thermostat_group heat_bath_group(const heat_bath *bath, int group, double time)
{
    return annealed(bath->groups[group], bath->annealing_points, time);
}

#endif
