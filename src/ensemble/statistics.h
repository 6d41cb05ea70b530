/* How the attempts at an exchange have gone so far. Every replica keeps the same numbers. */
#ifndef SUNDOG_ENSEMBLE_STATISTICS_H
#define SUNDOG_ENSEMBLE_STATISTICS_H

#include "ensemble/metropolis.h"

/* The other pointers lead into `numbers`, which a checkpoint holds. */
typedef struct {
    int replicas, count;
    double *numbers;
    double *attempts; /* for each parity */
    double *order;    /* for each ensemble: the one that its present state started in */
    /* Among neighbours, for each ensemble and the one before it; otherwise NULL. */
    double *probability_sums, *exchanges;
    /* Otherwise: how often ensemble i has got the state of k, at [i * replicas + k]. */
    double *moves;
} exchange_statistics;

exchange_statistics statistics_create(int replicas, bool among_neighbours, arena *pool);
/* Goes on from saved numbers, if they are of such a set. */
void statistics_resume(const exchange_statistics *s, const double *saved, int count);

void statistics_add(const exchange_statistics *s, const exchange_attempt *attempt, int parity);

/* The share of the attempts in which a state went from one to the other, as the mean of both ways.
 */
double statistics_transition(const exchange_statistics *s, int i, int k);

#endif
