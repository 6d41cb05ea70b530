/* The friction metric at a point: the time integral of the correlation of its umbrella's force,
 * with each sample at its weight (Lindahl, Lidmar and Hess, Phys. Rev. E 98, 023312, 2018). It is
 * found from the covariance of the means over blocks of time, of which the shortest in use are
 * between 1/64 and 1/32 of the run. */
#ifndef SUNDOG_FORCES_AWH_FRICTION_H
#define SUNDOG_FORCES_AWH_FRICTION_H

#include "model/awh_grid.h"
#include "model/awh_history.h"

/* Samples of less weight would only make the means noisy. */
#define LEAST_FRICTION_WEIGHT 1e-6

/* West's update of a weighted covariance, for the block's mean force at the square of its weight.
 */
HOST_DEVICE void level_close_block(awh_level *level, int dimensions)
{
    double *open = level_forces(level);
    double *closed = level_closed_forces(level, dimensions);
    double *element = level_covariance(level, dimensions);
    const double before = level->closed_weights;
    const double weight = level->weight;
    const double after = before + weight * weight;
    for (int i = 0; i < dimensions && before > 0; i++) {
        for (int j = 0; j <= i; j++) {
            *element++ += before / after * (open[i] - weight * closed[i] / before) *
                          (open[j] - weight * closed[j] / before);
        }
    }
    for (int d = 0; d < dimensions; d++) {
        closed[d] += weight * open[d];
        open[d] = 0;
    }
    level->closed_weights = after;
    level->closed_squares += level->squares;
    level->weight = level->squares = 0;
}

/* Drops the finest level, for as long as the coarsest block ends before `time`. */
HOST_DEVICE void friction_coarsen(const awh_history *history, int point, double time)
{
    const int size = awh_level_size(history->dimensions);
    double *values = (double *)history_level(history, point, 0);
    awh_level *coarsest = history_level(history, point, AWH_LEVELS - 1);
    for (; coarsest->length > 0 && time > coarsest->length; coarsest->length *= 2) {
        for (int i = 0; i < (AWH_LEVELS - 1) * size; i++) {
            values[i] = values[i + size];
        }
    }
}

HOST_DEVICE void friction_add_sample(const awh_history *history, int point, double weight,
                                     const double force[AWH_MOST_DIMENSIONS], double time)
{
    friction_coarsen(history, point, time);
    for (int k = 0; k < AWH_LEVELS; k++) {
        awh_level *level = history_level(history, point, k);
        const double index = k < AWH_LEVELS - 1 ? trunc(time / level->length) : -1;
        if (level->index >= 0 && level->index != index) {
            level_close_block(level, history->dimensions);
        }
        level->index = index;
        level->weight += weight;
        level->squares += weight * weight;
        FOR_AXES (d, history) {
            level_forces(level)[d] += weight * force[d];
        }
    }
}

HOST_DEVICE void friction_integrate(const awh_history *history, int point, double sample_time,
                                    double *tensor)
{
    awh_level *finest = history_level(history, point, 0);
    const double *covariance = level_covariance(finest, history->dimensions);
    const double squares = finest->closed_squares;
    for (int k = 0; k < awh_tensor_size(history->dimensions); k++) {
        tensor[k] = squares > 0 ? covariance[k] / squares * sample_time / 2 : 0;
    }
}

HOST_DEVICE double tensor_determinant(const double *t, int dimensions)
{
    const double minor = dimensions > 1 ? t[0] * t[2] - t[1] * t[1] : t[0];
    return dimensions > 2
               ? minor * t[5] - t[0] * t[4] * t[4] + t[3] * (2 * t[1] * t[4] - t[2] * t[3])
               : minor;
}

/* The root of the determinant. With too few blocks that is only rounding, and counts as 0. GROMACS
 * defines none in four dimensions. */
HOST_DEVICE double friction_volume(const double *tensor, int dimensions)
{
    const double determinant = dimensions <= 3 ? tensor_determinant(tensor, dimensions) : 0;
    double rounding = 1e-12;
    for (int d = 1; d <= dimensions; d++) {
        rounding *= tensor[awh_tensor_size(d) - 1];
    }
    return determinant > rounding ? sqrt(determinant) : 0;
}

#endif
