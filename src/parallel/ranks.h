/* A set of MPI ranks. With one rank nothing here calls MPI, which need not be initialised. */
#ifndef SUNDOG_PARALLEL_RANKS_H
#define SUNDOG_PARALLEL_RANKS_H

#include "parallel/watchdog.h"

#include <mpi.h>

typedef struct {
    MPI_Comm comm;
    int rank, count;
    double deadline; /* seconds that one rank waits for another */
    watchdog *dog;   /* or NULL; whoever calls MPI on `comm` arms it */
} rank_set;

rank_set ranks_alone(void);

/* The rest are collective. */

/* The ranks that say so, as a set to be freed by ranks_free. The others get a count of 0. */
rank_set ranks_those(const rank_set *all, bool is_member);
/* This rank's share, when `all` is cut into that many equal sets of consecutive ranks. */
rank_set ranks_part(const rank_set *all, int parts);
void ranks_free(rank_set *ranks);

/* Whether no rank has failed. Otherwise every rank gets the same one of their errors. */
bool ranks_agree(const rank_set *ranks, error *err);

/* A barrier at which ranks sleep, and leave their cores to the others. A rank that `is_idle` may
 * wait for weeks, so it has no deadline. */
void ranks_meet(const rank_set *ranks, bool is_idle);

/* The same without a deadline. While a rank waits it calls `meanwhile`, unless that is NULL. */
void ranks_meet_at_leisure(const rank_set *ranks, void (*meanwhile)(void *), void *context);

/* `own` is this rank's failure, or NULL: see watchdog_arm. */
void ranks_max(const rank_set *ranks, int64_t *values, int count, const error *own);
int64_t ranks_sum(const rank_set *ranks, int64_t value);

/* Rank 0's values become their sums over the ranks. */
void ranks_add_to_first(const rank_set *ranks, float *values, int count);

/* Rank 0 gets the `count` items of each rank after its own, for which it must have room. */
void ranks_gather(const rank_set *ranks, void *items, int count, size_t item_size);
/* For several ranks. `items` holds counts[r] items for each rank r in turn. Returns those for this
 * rank, for the caller to free. */
void *ranks_all_to_all(const rank_set *ranks, const void *items, const int *counts,
                       size_t item_size, int *received);
/* From rank 0. */
void ranks_broadcast(const rank_set *ranks, void *bytes, size_t size);

#endif
