/* A batch scheduler: first come, first served, with backfill that must not delay the first job in
 * the queue. Expanders come after all ordinary jobs. Times are in seconds. */
#ifndef SUNDOG_BENCH_SCHEDULER_H
#define SUNDOG_BENCH_SCHEDULER_H

#include "workload.h"

#include <stdio.h>

enum {
    SCHEDULER_PERIOD = 15,
    PROLOG = 10, /* for so long a new node is charged, but not yet at hand */
    NOBODY = -1,
};

typedef struct {
    int base;     /* nodes that it needs to start */
    double limit; /* of its time, which only backfill looks at; its expanders end with it */
    int wanted;   /* it has expanders queued for those of these that it lacks */
    int nodes;
    double start, node_seconds;
} allocation;

typedef struct {
    int owner[CLUSTER_NODES];
    double since[CLUSTER_NODES];
    int free;
    int queue[MOST_JOBS], queued;
    int running[CLUSTER_NODES], started; /* oldest first */
    allocation jobs[MOST_JOBS];
    FILE *trace; /* if not NULL, gets "node NODE JOB FROM TO" for each node that is released */
} scheduler;

void scheduler_start(scheduler *s, FILE *trace);
void scheduler_submit(scheduler *s, int job, int nodes, double limit);

/* Starts what it can. New jobs are added to the end of `running`. */
void scheduler_pass(scheduler *s, double now);

/* Queues or cancels expanders, the newest first. With no nodes the job ends. */
void scheduler_want(scheduler *s, int job, int nodes, double now);

/* As in policy_sample. */
int scheduler_held(const scheduler *s, int job, double now);
int scheduler_awaited(const scheduler *s);

#endif
