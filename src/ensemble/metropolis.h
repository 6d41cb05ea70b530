/* Which replicas exchange their states. For the same seed, step and energies, the choice is that of
 * gmx mdrun. */
#ifndef SUNDOG_ENSEMBLE_METROPOLIS_H
#define SUNDOG_ENSEMBLE_METROPOLIS_H

#include "base/memory.h"

/* A state's weight in an ensemble is exp(-energy - work), in units of that ensemble's kT. */
typedef struct {
    double energy;
    double work; /* against the pressure and the surface tension */
} reduced_potential;

typedef struct {
    int count;
    /* Of state k in ensemble i, at [i * count + k]. State k is the one that ensemble k has now.
     * Only those of the pairs that are tried need be known. */
    reduced_potential *potentials;
    /* The outcome, for each ensemble: the state that it gets, and for neighbours the probability
     * of its exchange with the one before, or -1 if that was not tried. */
    int *sources;
    double *probabilities;
} exchange_attempt;

exchange_attempt metropolis_create(int count, arena *pool);

/* What a swap of these two ensembles' own states adds to the sum of the potentials. */
reduced_potential metropolis_change(const exchange_attempt *attempt, int a, int b);

/* Attempts alternate between the pairs 1-2, 3-4, ... at parity 0, and 0-1, 2-3, ... at 1. */
static inline int metropolis_parity(int64_t step, int interval)
{
    return (int)(step / interval % 2);
}

/* The replica itself if it has none. */
int metropolis_partner(int replica, int count, int parity);

void metropolis_try_neighbours(exchange_attempt *attempt, int seed, int64_t step, int parity);

/* So many swaps of any two, one after the other: Chodera and Shirts, J. Chem. Phys. 135, 194110
 * (2011). */
void metropolis_try_any(exchange_attempt *attempt, int seed, int64_t step, int trials);

#endif
