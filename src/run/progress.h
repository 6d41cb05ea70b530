/* Speed so far, and the line that shows it. */
#ifndef SUNDOG_RUN_PROGRESS_H
#define SUNDOG_RUN_PROGRESS_H

#include "run/options.h"
#include "run/schedule.h"

/* A stretch of the run, by the wall clock. */
typedef struct {
    int64_t first_step, steps;
    double start, seconds;
} timing;

timing timing_start(int64_t step);
/* All steps before `step` are done. */
void timing_update(timing *clock, int64_t step);
double timing_ns_per_day(const timing *clock, double dt);

/* All zeros shows nothing. */
typedef struct {
    bool is_wanted, is_verbose, was_shown;
    int64_t first, last;        /* the steps that were asked for, even if the run stops early */
    int interval;               /* of -stepout; not positive: lines go by the clock */
    int64_t last_seen;          /* the step at the call before */
    double dt;                  /* ps */
    double started, last_shown; /* seconds */
} progress_line;

progress_line progress_start(const schedule *plan, const run_options *options);

/* On a terminal it redraws a bar several times a second; elsewhere it adds a line now and then, or
 * one for each step of -stepout that has passed since the call before. */
void progress_show(progress_line *line, const timing *clock, bool is_last);

#endif
