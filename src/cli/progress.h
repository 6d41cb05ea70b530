/* The line that shows the progress of a run, or of a set of runs. */
#ifndef SUNDOG_CLI_PROGRESS_H
#define SUNDOG_CLI_PROGRESS_H

#include "options/options.h"

typedef struct {
    const char *label; /* that precedes each line, for a run that shares the screen; or NULL */
    bool is_wanted, is_verbose, was_shown, has_begun;
    int interval;               /* of -stepout; not positive: lines go by the clock */
    int64_t last_seen;          /* the step at the call before */
    double started, last_shown; /* seconds */
} progress_line;

progress_line progress_start(const run_options *options, const char *label);

/* On a terminal it redraws a bar several times a second; elsewhere it adds a line now and then, or
 * one for each step of -stepout that has passed since the call before. */
void progress_show(progress_line *line, const sundog_progress *now);

typedef struct {
    int runs_ended, runs;
    double share_done; /* negative if that is unknown */
    double seconds, ns_per_day;
} set_progress;

/* Likewise, by the clock alone. A bar stays on its line, for the next message to replace. */
void progress_show_set(progress_line *line, const set_progress *now);

#endif
