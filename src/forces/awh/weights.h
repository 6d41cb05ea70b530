/* The weight that a point has for a value x of the coordinates is exp(bias - k (x - centre)^2 / 2),
 * in units of kT. Biases can span hundreds of kT, so weights are summed as logarithms. */
#ifndef SUNDOG_FORCES_AWH_WEIGHTS_H
#define SUNDOG_FORCES_AWH_WEIGHTS_H

#include "forces/awh/arguments.h"

#define NO_LOG_WEIGHT (-1e300)

/* log(exp(a) + exp(b)) */
HOST_DEVICE double log_of_sum(double a, double b)
{
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

HOST_DEVICE weight_sum weight_sum_none(void)
{
    const weight_sum none = {NO_LOG_WEIGHT, 0, {0}};
    return none;
}

HOST_DEVICE void weight_sum_add(weight_sum *sum, const weight_sum *more)
{
    const double smaller = exp(-fabs(more->shift - sum->shift));
    const bool is_larger = more->shift > sum->shift;
    const double of_sum = is_larger ? smaller : 1;
    const double of_more = is_larger ? 1 : smaller;
    sum->shift = fmax(sum->shift, more->shift);
    sum->weight = of_sum * sum->weight + of_more * more->weight;
    UNROLL
    for (int d = 0; d < AWH_MOST_DIMENSIONS; d++) {
        sum->offset[d] = of_sum * sum->offset[d] + of_more * more->offset[d];
    }
}

HOST_DEVICE void weight_sum_add_point(weight_sum *sum, const awh_neighbour *point,
                                      double log_weight)
{
    const weight_sum one = {
        log_weight, 1, {point->offset[0], point->offset[1], point->offset[2], point->offset[3]}};
    if (log_weight > NO_LOG_WEIGHT) {
        weight_sum_add(sum, &one);
    }
}

HOST_DEVICE double weight_sum_log(const weight_sum *sum)
{
    return sum->weight > 0 ? sum->shift + log(sum->weight) : NO_LOG_WEIGHT;
}

/* Without the energy of its lambda state. */
HOST_DEVICE double neighbour_log_weight(const awh_point *points, const awh_neighbour *neighbour)
{
    const double bias = neighbour->point >= 0 ? points[neighbour->point].bias : AWH_NO_BIAS;
    return bias != AWH_NO_BIAS ? bias - neighbour->strain : NO_LOG_WEIGHT;
}

/* The bias that the coordinates feel at a point. Lambda is not convolved. */
HOST_DEVICE double convolved_bias(const awh_grid *grid, const awh_point *points, int point)
{
    const awh_place place = grid_place_of_point(grid, point);
    weight_sum sum = weight_sum_none();
    for (int n = 0; n < grid->neighbours; n++) {
        const awh_neighbour neighbour = grid_neighbour(grid, &place, n);
        if (neighbour.is_at_lambda) {
            weight_sum_add_point(&sum, &neighbour, neighbour_log_weight(points, &neighbour));
        }
    }
    return weight_sum_log(&sum);
}

#endif
