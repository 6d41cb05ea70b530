/* How whoever resizes a run sees it, and bounds it. */
#ifndef SUNDOG_LOOP_WATCHER_H
#define SUNDOG_LOOP_WATCHER_H

#include "core/timers.h"

/* A later one overrides an earlier one. A pause ends a segment of an elastic run. A run that
 * PLUMED stops is complete. */
typedef enum { STOP_NONE, STOP_PAUSE, STOP_TIME_LIMIT, STOP_SIGNAL, STOP_PLUMED } stop_cause;

/* The steps since the sample before. The first one has none, and marks the run's first step. */
typedef struct {
    double date;  /* of its end, in seconds since 1970 */
    int64_t step; /* from which the run would resume */
    int64_t steps;
    double seconds;
    bool is_last;
    stop_cause stopped;
    efficiency efficiency;
} run_sample;

typedef struct run_watcher {
    int64_t last_step;  /* in place of the input's and -nsteps; may be ENDLESS */
    int64_t pause_step; /* ENDLESS for none */
    double sample_seconds;
    /* These are called on the first rank. */
    bool (*asks_to_pause)(void *context);
    void (*take)(const run_sample *sample); /* NULL for a run of a set */
    void *context;
} run_watcher;

#endif
