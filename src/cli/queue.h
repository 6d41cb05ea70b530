/* The runs of a process that has several. Each gets a thread once there is room for it on one of
 * the process's GPUs, or on a share of its cores. They start in the order of their directories. */
#ifndef SUNDOG_CLI_QUEUE_H
#define SUNDOG_CLI_QUEUE_H

#include "cli/monitor.h"

typedef struct queue queue;

/* Collective. Divides the hardware. The queue belongs to the set's pool. NULL on failure. */
queue *queue_make(run_set *set, error *err);

bool queue_starts_all_at_once(const queue *q);

/* How many more files the process may open, beside those of as many runs as can go at once. */
int queue_spare_files(const queue *q);

/* Does one run, on its own thread. If it `may_wait`, and could not be set up for lack of memory or
 * threads, it returns false and is tried again once there is more room. */
typedef bool (*queue_work)(void *context, member *m, const hardware_choice *share, bool may_wait);

/* Returns when all have ended, or when those that had started have, after a request to stop or
 * pause, or with the time of -maxh gone. It polls the monitor. `never_started` gets each run that
 * is left. */
void queue_run(queue *q, monitor *mon, queue_work work, void (*never_started)(void *, member *),
               void *context);

#endif
