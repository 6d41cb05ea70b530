/* What the user should know before trusting the results. It is told as soon as it is seen, so it
 * precedes the next checkpoint in the log and outlasts a restart. */
#ifndef SUNDOG_OUTPUT_WARNINGS_H
#define SUNDOG_OUTPUT_WARNINGS_H

#include "options/options.h"

#include <stdio.h>

/* The caller sets the first two members, and leaves the rest zero. */
typedef struct {
    const run_options *options;
    const run_settings *settings;
    int64_t turns_told;
} warnings;

/* These write to `log` and to the caller. */

void warnings_tell(const warnings *w, FILE *log, const char *text);

/* `turns` counts the LINCS warnings of this run before `step`. */
void warnings_note_turns(warnings *w, FILE *log, int64_t step, int64_t turns);
/* At the end, where people look. `step` is the one after the last. */
void warnings_repeat(const warnings *w, FILE *log, int64_t step, int64_t turns);

#endif
