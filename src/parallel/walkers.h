/* Runs of one job that share biases. They meet after the same steps, and their first ranks speak
 * for them. No walker knows how fast another is, so none of these waits has a deadline. */
#ifndef SUNDOG_PARALLEL_WALKERS_H
#define SUNDOG_PARALLEL_WALKERS_H

#include "base/memory.h"
#include "parallel/ranks.h"

/* They meet at least at the multiples of this step, and stop and take checkpoints only there. */
enum { WALKERS_INTERVAL = 100 };

/* A bias that a run is willing to share. */
typedef struct {
    int group;         /* positive */
    int64_t signature; /* not negative, and the same in all runs of the group */
} walker_offer;

typedef struct {
    int number, walkers;
    MPI_Comm comm; /* on first ranks */
} walker_group;

/* Every rank of a run has one. */
typedef struct walker_set {
    int group_count;      /* 0 if the run shares nothing */
    walker_group *groups; /* with more than one walker, by rising number */
    MPI_Comm comm;        /* on first ranks: of all runs that share something */
    bool is_deserted;     /* another walker has ended before this one */
} walker_set;

/* Collective over the job. Whatever the outcome, walkers_leave must follow. */
bool walkers_join(walker_set *w, const rank_set *job, const rank_set *run,
                  const walker_offer *offers, int count, arena *pool, error *err);
/* When the run has ended, in any way. The others learn of it at their next meeting. */
void walkers_leave(walker_set *w);

/* Each becomes the largest of all walkers'. */
typedef struct {
    int64_t stop, checkpoint_due;
} walker_news;

/* The rest are collective over all walkers, and over the ranks of each that have domains. */

/* Fails if another walker has ended. */
bool walkers_meet(walker_set *w, const rank_set *domains, walker_news *news, error *err);

/* After that, for each group in turn. The first ranks' values are summed, and every rank of the
 * group gets the same bits. */
void walkers_add(const walker_group *group, const rank_set *domains, double *values, int count);

#endif
