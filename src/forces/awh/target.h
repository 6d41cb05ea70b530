/* The distribution over the points that a bias aims for. */
#ifndef SUNDOG_FORCES_AWH_TARGET_H
#define SUNDOG_FORCES_AWH_TARGET_H

#include "forces/awh/arguments.h"

/* Before the prior and the normalisation. `lowest` is the least free energy. */
HOST_DEVICE double target_weight(const bias_rules *rules, const awh_point *point, double lowest)
{
    const double height = point->free_energy - lowest;
    switch (rules->target) {
    case AWH_TARGET_CUTOFF:
        return 1 / (1 + exp(height - rules->cutoff));
    case AWH_TARGET_BOLTZMANN:
        return exp(-rules->tempering * height);
    case AWH_TARGET_LOCAL_BOLTZMANN:
        return point->reference_weight;
    default:
        return 1;
    }
}

/* Points of high friction get more samples. One with few samples may have a low friction by chance,
 * so it loses at most as large a factor as it has samples. */
HOST_DEVICE double metric_factor(const bias_rules *rules, const awh_point *point, double volume,
                                 double mean_volume)
{
    const double least = 1 / fmin(rules->metric_limit, fmax(point->total_weight, 1.0));
    return volume > 0 ? fmin(fmax(volume / mean_volume, least), rules->metric_limit) : 1;
}

#endif
