/* Runs of one job that keep in step. They may be threads of one process, or on ranks of their own,
 * or both. All must make the same calls in the same order. No replica knows how fast another is, so
 * these waits have no deadline. */
#ifndef SUNDOG_PARALLEL_REPLICAS_H
#define SUNDOG_PARALLEL_REPLICAS_H

#include "base/memory.h"
#include "device/backend.h"
#include "parallel/ranks.h"

/* What the replicas of one process share. */
typedef struct replica_set replica_set;

/* A run's place in a set. Each of its ranks has one. */
typedef struct replica {
    replica_set *set;
    int index, count;
    int share_group;  /* if the set is of those that share an AWH bias; else 0 */
    bool is_deserted; /* a call has failed because another replica had ended */
} replica;

/* Collective over the job. `first_ranks` has the job rank of each replica's first rank, in rising
 * order. Replicas that are `coupled` need each other; the others go on when one has ended. Whoever
 * calls MPI in a process with several replicas holds `mpi_lock`. `pool` holds the set. */
replica_set *replicas_open(const rank_set *job, pthread_mutex_t *mpi_lock, const int *first_ranks,
                           int count, bool are_coupled, arena *pool);
/* When a run has ended in any way, or will not start. It does not wait, and may be repeated. */
void replicas_leave(replica *r);
/* Once this process's replicas have left all their sets. Stands in for them for as long as the
 * others need that, and calls `meanwhile` as it waits. */
void replicas_close(replica_set *set, void (*meanwhile)(void *), void *context);

/* The job rank of that replica's first rank. */
int replicas_rank_of(const replica *r, int index);

/* The rest are collective over the replicas, and over the `domains` of each, whose first rank
 * speaks for it. Every rank gets the same bits, and `device` stands aside while it waits. Once a
 * coupled replica has left, they fail for all. They allocate nothing. */

/* For coupled replicas. `all` gets the `size` bytes of each in turn, and is apart from `own`. */
bool replicas_gather(replica *r, const rank_set *domains, backend *device, const void *own,
                     size_t size, void *all, error *err);

typedef struct {
    const int *sources; /* for each replica: whose bytes it wants, or -1; none is wanted twice */
    bool moves_far;     /* not only between neighbours; this and `size` never change */
    const void *own;
    void *wanted;
    size_t size;
} replica_pass;

/* For coupled replicas, with the same `sources`. Between processes it goes through libhalo, which
 * the first such call sets up. */
bool replicas_pass(replica *r, const rank_set *domains, backend *device, const replica_pass *pass,
                   error *err);

/* The values become their sums over the replicas that have not left. */
bool replicas_sum(replica *r, const rank_set *domains, backend *device, double *values, int count,
                  error *err);

#endif
