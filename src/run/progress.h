/* Speed so far, and the line that -v shows. */
#ifndef SUNDOG_RUN_PROGRESS_H
#define SUNDOG_RUN_PROGRESS_H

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

typedef struct {
    bool shown;
    double last_shown; /* seconds */
} progress_line;

/* On a terminal it rewrites one line several times a second; elsewhere it adds one now and then. */
void progress_show(progress_line *line, const schedule *plan, const timing *clock, bool is_last);

#endif
