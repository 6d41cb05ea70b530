/* The checkpoints that a run has left under the name of -cpo, for a set of runs that looks for a
 * step which all of them have. */
#ifndef SUNDOG_RESTART_RECENT_H
#define SUNDOG_RESTART_RECENT_H

#include "formats/cpt.h"
#include "options/options.h"

typedef struct {
    const char *path; /* NULL if there is none */
    int64_t step;
} kept_checkpoint;

/* The newest before that step: the current one, the previous one or, with -cpnum, a numbered one.
 * One that cannot be read is left out. The name belongs to `pool`. */
kept_checkpoint recent_find(const run_options *options, int64_t before, arena *pool);

/* Leaves none that is newer than `kept`, or none at all if that has no path. A previous one becomes
 * the current one; others that are in the way are backed up. */
bool recent_go_back(const run_options *options, kept_checkpoint kept, error *err);

typedef enum { LOG_BREAKS_OFF, LOG_FAILED, LOG_FINISHED } log_ending;

/* Of the run that wrote the checkpoint. One that was stopped in good order has finished too. */
log_ending recent_log_ending(const run_options *options, const checkpoint *cpt);

/* Whether that log exists, and tells of one checkpoint at most. */
bool recent_log_is_young(const char *path);

#endif
