/* Load balancing. The cells between two planes form a layer, and each axis's planes move so that
 * its layers get equal loads. */
#ifndef SUNDOG_DOMAIN_BALANCE_H
#define SUNDOG_DOMAIN_BALANCE_H

#include "domain/planes.h"

/* The planes start to move when the balance falls below the first, and rest above the second. */
#define BALANCE_POOR 0.92
#define BALANCE_GOOD 0.97

/* The mean load over the largest. */
HOST_DEVICE double balance_of(const double *loads, int layers)
{
    double total = 0;
    double largest = 0;
    for (int i = 0; i < layers; i++) {
        total += loads[i];
        largest = fmax(largest, loads[i]);
    }
    return largest > 0 ? total / layers / largest : 1;
}

/* Thinner layers would cost more in zones than they gain, or make them deeper than `deepest`.
 * `reach` is a fraction, as the result. */
HOST_DEVICE float balance_least_width(int layers, float comm_cutoff, int deepest)
{
    const float useful = float_min(0.5F / (float)layers, comm_cutoff / 2.9F);
    const float allowed = deepest < layers - 1 ? 1.1F * comm_cutoff / (float)deepest : 0;
    return float_min(float_max(useful, allowed), 1 / (float)layers);
}

/* How far a plane may move into a layer. The plane on its other side may do the same. */
HOST_DEVICE double balance_room(double width, double least_width)
{
    return fmax(fmin(width / 4, (width - least_width) / 2), 0.0);
}

/* Moves one axis's planes half of the way to balance. The load near a plane is taken to be as dense
 * as in the denser of its two layers, so that it does not overshoot beside a vacuum. */
HOST_DEVICE void balance_move(float *planes, int layers, const double *loads, float least_width)
{
    double total = 0;
    for (int i = 0; i < layers; i++) {
        total += loads[i];
    }
    double below = 0;
    double lower_width = planes[1];
    for (int i = 1; i < layers; i++) {
        below += loads[i - 1];
        const double upper_width = planes[i + 1] - planes[i];
        const double density = fmax(loads[i - 1] / lower_width, loads[i] / upper_width);
        const double move = (total * i / layers - below) / fmax(density, 1e-9 * total + 1e-30) / 2;
        planes[i] += (float)fmax(fmin(move, balance_room(upper_width, least_width)),
                                 -balance_room(lower_width, least_width));
        lower_width = upper_width;
    }
}

#endif
