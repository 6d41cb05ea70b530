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

/* For a run that shares the screen with others, and whose progress is shown with theirs. */
typedef struct {
    const char *label; /* precedes each line, and empty lines are dropped */
    bool is_brief;     /* only warnings are printed */
    void (*note_progress)(void *context, const sundog_progress *now);
    void *context;
    /* These are results: it has begun to open its outputs, and has come to its own end. */
    bool has_written, has_finished;
} set_screen;

/* Collective. Gives every rank the same outcome. `shared` is NULL for a run alone. */
bool simulation_run(const run_options *options, const rank_set *ranks, stop_source stop,
                    set_screen *shared, error *err);

#endif
