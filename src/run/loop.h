/* The run from its first step to its last. The host enqueues steps, and looks at the device only to
 * search, or when output is about to be overwritten. */
#ifndef SUNDOG_RUN_LOOP_H
#define SUNDOG_RUN_LOOP_H

#include "run/checkpoints.h"
#include "run/progress.h"
#include "run/replan.h"
#include "run/watcher.h"

/* Asked now and then, on every rank, whether the run should end early. */
typedef struct {
    bool (*is_requested)(void *context);
    void *context;
} stop_source;

typedef struct {
    int64_t steps; /* done in all */
    timing timed;  /* since the counters were last reset */
    double seconds_to_first_step;
    int64_t searches, replans, repeated_steps, lincs_warnings;
    stop_cause stopped;
    efficiency efficiency; /* of the timed steps */
} loop_result;

/* Collective. Runs the checkpointer's engine into its outputs. A run that is stopped ends at a
 * search, with a checkpoint. A rank that a new grid of domains drops gets false, with no error. */
bool loop_run(replanner *r, checkpointer *c, schedule plan, stop_source stop, loop_result *result,
              error *err);

/* Collective. Does the steps from plan.first_search up to plan.first, with no output. */
bool loop_replay(replanner *r, schedule plan, error *err);

/* What a minimisation or a rerun works with. */
typedef struct {
    engine *e;
    replanner *replanner;
    outputs *out; /* NULL on all ranks but the first */
    const run_options *options;
    stop_source stop;
    loop_result *result;
    error *err;
} evaluator;

typedef struct {
    energy_record record;
    uint64_t strongest_force; /* as in run_state, over all ranks */
} evaluation;

/* Collective. Searches, and finds the forces and energies where the atoms are. It leaves a
 * snapshot, and counts as a step of the result, whose `stopped` says whether the run should end. */
bool loop_evaluate(const evaluator *run, int64_t step, evaluation *found);

#endif
