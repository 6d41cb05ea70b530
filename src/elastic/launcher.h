/* Where an elastic run's nodes come from, and how ranks are started on them. The nodes at hand have
 * an order, and a segment uses the first ones. */
#ifndef SUNDOG_ELASTIC_LAUNCHER_H
#define SUNDOG_ELASTIC_LAUNCHER_H

#include "elastic/options.h"
#include "elastic/process.h"

typedef struct launcher launcher;

struct launcher {
    const char *name;
    const char *unit; /* what a size counts: node or rank */
    const char *job;  /* Slurm's number for it, or "" */
    int ranks_per_node;
    int own;              /* nodes that cannot be given back */
    bool needs_successor; /* to change its size */

    /* These are as of the last survey, or the last change. */
    int held;
    int intact;             /* so many of the first nodes are those that the survey before found */
    int awaited;            /* as in policy_sample */
    int successor_size;     /* of the one that is queued; 0 if none is */
    char successor[32];     /* its number */
    bool successor_is_due;  /* it has started, or would as soon as this job ends */
    double time_limit, end; /* seconds, and by clock_seconds; INFINITY without a limit */

    void (*survey)(launcher *self);
    /* Queues for nodes or gives the last ones back, so that there will be that many. */
    void (*hold)(launcher *self, int count);
    /* Begins a command that runs its further words on the first nodes. `folder` is the launch's. */
    void (*place)(launcher *self, int size, const char *folder, command *what);
    void (*close)(launcher *self);

    /* The rest are NULL where there is no scheduler. */

    /* Gives up expanders for successors. False if it has already. */
    bool (*fall_back)(launcher *self, const char *why);
    /* In place of the one that is queued; with a size of 0, only that. With `waits` it does not
     * start before this job has ended. */
    bool (*queue_successor)(launcher *self, int size, bool waits, error *err);
    /* Lets it outlive this process. */
    void (*release_successor)(launcher *self);
};

/* Its nodes are ranks on this machine, all at hand and free while idle. */
launcher *local_launcher_open(const elastic_options *options);

/* NULL on failure. */
launcher *slurm_launcher_open(const elastic_options *options, error *err);

#endif
