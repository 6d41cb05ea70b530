/* A set of MPI ranks. With one rank nothing here calls MPI, which need not be initialised. */
#ifndef SUNDOG_RUN_RANKS_H
#define SUNDOG_RUN_RANKS_H

#include "base/error.h"

#include <mpi.h>

typedef struct {
    MPI_Comm comm;
    int rank, count;
} rank_set;

rank_set ranks_alone(void);
rank_set ranks_of(MPI_Comm comm);

/* The rest are collective. */

/* The first `count` ranks, as a set to be freed by ranks_free. The others get a count of 0. */
rank_set ranks_first(const rank_set *all, int count);
void ranks_free(rank_set *ranks);

/* Whether no rank has failed. Otherwise every rank gets the same one of their errors. */
bool ranks_agree(const rank_set *ranks, error *err);
/* The same, for ranks that may wait for hours: they sleep, and leave their cores to the others. */
bool ranks_agree_patiently(const rank_set *ranks, error *err);

void ranks_max(const rank_set *ranks, int64_t *values, int count);
int64_t ranks_sum(const rank_set *ranks, int64_t value);

/* Takes `count` items from each rank, allocated with memory_alloc. Returns all of them on rank 0,
 * for the caller to free, and NULL elsewhere. */
void *ranks_gather(const rank_set *ranks, void *items, int count, size_t item_size);

#endif
