/* The run from its first step to its last. The host enqueues steps, and looks at the device only to
 * search, or when output is about to be overwritten. */
#ifndef SUNDOG_RUN_LOOP_H
#define SUNDOG_RUN_LOOP_H

#include "run/checkpoints.h"
#include "run/progress.h"

/* Asked now and then, on every rank, whether the run should end early. */
typedef struct {
    bool (*is_requested)(void *context);
    void *context;
} stop_source;

/* A later one overrides an earlier one. */
typedef enum { STOP_NONE, STOP_TIME_LIMIT, STOP_SIGNAL } stop_cause;

typedef struct {
    int64_t steps; /* done in all */
    timing timed;  /* since the counters were last reset */
    double seconds_to_first_step;
    int64_t searches, lincs_warnings;
    stop_cause stopped;
} loop_result;

/* Collective. Runs the checkpointer's engine into its outputs. A run that is stopped ends at a
 * search, with a checkpoint. */
bool loop_run(checkpointer *c, schedule plan, stop_source stop, loop_result *result, error *err);

/* Collective. Does the steps from plan.first_search up to plan.first, with no output. */
bool loop_replay(engine *e, schedule plan, error *err);

#endif
