/* The program as a user of the library: one run, with its messages on standard error. */
#ifndef SUNDOG_CLI_SIMULATION_H
#define SUNDOG_CLI_SIMULATION_H

#include "base/error.h"
#include "options/options.h"
#include "parallel/ranks.h"

/* Asked now and then, on every rank, whether the run should end early. */
typedef struct {
    bool (*is_requested)(void *context);
    void *context;
} stop_source;

/* Collective. Gives every rank the same outcome. Unless `label` is NULL, it precedes each line that
 * is printed, and empty lines are dropped. */
bool simulation_run(const run_options *options, const rank_set *ranks, stop_source stop,
                    const char *label, error *err);

#endif
