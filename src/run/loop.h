/* The run from its first step to its last. The host enqueues steps, and looks at the device only to
 * search, or when output is about to be overwritten. */
#ifndef SUNDOG_RUN_LOOP_H
#define SUNDOG_RUN_LOOP_H

#include "run/engine.h"
#include "run/outputs.h"
#include "run/progress.h"

/* Asked now and then, on every rank, whether the run should end early. */
typedef struct {
    bool (*is_requested)(void *context);
    void *context;
} stop_source;

typedef struct {
    int64_t steps; /* done in all */
    timing timed;  /* since the counters were last reset */
    int64_t searches, lincs_warnings;
    bool stopped;
} loop_result;

/* Collective. `out` is NULL on all ranks but the first. */
bool loop_run(engine *e, schedule plan, const run_options *options, outputs *out, stop_source stop,
              loop_result *result, error *err);

#endif
