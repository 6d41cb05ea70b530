/* Where an elastic run stands between its segments, and where it ends. */
#ifndef SUNDOG_ELASTIC_POSITION_H
#define SUNDOG_ELASTIC_POSITION_H

#include "base/error.h"
#include "options/options.h"

#include <sys/stat.h>

/* Plain data, which a successor job copies. A set has the sum of its runs' steps since their
 * inputs' first, as of the last segment's start or pause, and leaves their last steps to its
 * roster. */
typedef struct {
    int64_t origin;    /* the input's first step */
    int64_t step;      /* at which the next segment starts */
    int64_t last_step; /* may be ENDLESS */
    double dt;
    bool continues;      /* it began with the checkpoint that -cpi names */
    bool resumes;        /* it has written a checkpoint since */
    struct stat foreign; /* what had that one's name before; zeros if nothing */
} run_position;

/* Refuses a single input that cannot be run, before anything is started. */
bool position_find(const run_options *options, run_position *at, error *err);

/* After a failure: goes back to the last checkpoint, or else to where the run began. */
void position_recover(const run_options *options, run_position *at);

#endif
