/* What the user should know before trusting the results. Each is told as soon as it is seen, so it
 * precedes the next checkpoint in the log and outlasts a restart. */
#ifndef SUNDOG_RUN_WARNINGS_H
#define SUNDOG_RUN_WARNINGS_H

#include "run/plan.h"

/* The caller sets the first two members, and leaves the rest zero. */
typedef struct {
    const md_system *sys;
    const run_plan *plan;
    double hottest;
    int64_t turns_told;
    double heights[3]; /* nm, of the box at the last search */
    double squeeze;    /* the largest share of a height that was lost between two searches */
} warnings;

/* These write to `log` and to standard error. */

/* At the start. */
void warnings_note_settings(const warnings *w, FILE *log);
/* Once the starting structure has been constrained. */
void warnings_note_constraints(const warnings *w, FILE *log);

void warnings_note_temperature(warnings *w, FILE *log, int64_t step, double temperature);
/* At each search of dynamics. */
void warnings_note_box(warnings *w, FILE *log, int64_t step, const periodic_box *box);
/* `turns` counts the LINCS warnings of this run before `step`. */
void warnings_note_turns(warnings *w, FILE *log, int64_t step, int64_t turns);
/* At the end, where people look. `step` is the one after the last. */
void warnings_repeat(const warnings *w, FILE *log, int64_t step, int64_t turns);

#endif
