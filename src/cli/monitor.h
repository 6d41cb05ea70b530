/* Follows the runs of a set while they go on: whether they should stop, and how far they are. */
#ifndef SUNDOG_CLI_MONITOR_H
#define SUNDOG_CLI_MONITOR_H

#include "cli/progress.h"
#include "cli/set_sampler.h"
#include "cli/simulation.h"

/* Must stay in place. */
typedef struct {
    const run_set *set;
    stop_source requests; /* to this process */
    relay ring;
    set_tally *all;
    set_sampler samples;
    progress_line line;
    double began;
    double atom_steps;    /* that the set has before it; infinite if a run has no end */
    pthread_mutex_t lock; /* guards the rest */
    set_tally *own;
    bool should_stop, should_pause;
} monitor;

/* These three are for the main thread. The first and last are collective. */
void monitor_open(monitor *mon, run_set *set, stop_source requests);
/* Hears requests, exchanges news with the other ranks and shows progress. Takes a monitor. */
void monitor_poll(void *context);
/* Once this rank's runs have ended. Waits for the others without a deadline, and sums up. */
void monitor_close(monitor *mon);

/* The rest are for any thread. */

/* As of the last poll. */
bool monitor_asks_to_stop(monitor *mon);
/* Likewise, for the end of an elastic set's segment. Takes a monitor. */
bool monitor_asks_to_pause(void *context);

/* What one run has added so far. Starts as {0}. */
typedef struct {
    int64_t steps;
    double ns_per_day;
} run_account;

void monitor_note_progress(monitor *mon, const member *m, run_account *account,
                           const sundog_progress *now);
/* Also for a run that was complete. */
void monitor_note_end(monitor *mon, const member *m, const run_account *account, bool has_finished);
/* For a run that will not get its turn in this job. */
void monitor_note_not_started(monitor *mon);

#endif
