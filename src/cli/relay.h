/* Takes a request to stop from any run of -multidir to all the others, and adds up their progress.
 * The first ranks of the runs make one sum after another, and only ever test whether it is done. So
 * no run waits for another. The sum that finds no process at work is the last. */
#ifndef SUNDOG_CLI_RELAY_H
#define SUNDOG_CLI_RELAY_H

#include "cli/run_set.h"

typedef struct {
    double stop_requests, processes_at_work;
    double runs_ended, runs_finished; /* in any way, and at their last step */
    double nanoseconds, atom_steps;   /* that this job has simulated, or will not */
} set_tally;

/* Must stay in place. */
typedef struct {
    rank_set firsts; /* the count is 0 on other ranks */
    pthread_mutex_t *mpi_lock;
    set_tally sums;
    bool is_under_way;
    MPI_Request request;
    double next_start;
} relay;

/* Collective over the job. */
void relay_open(relay *r, run_set *set);

/* Updates `all` if a sum has arrived. A rank that takes no part gets its own. Not to be called once
 * `all` has no process at work. */
void relay_poll(relay *r, const set_tally *own, set_tally *all);

void relay_close(relay *r);

#endif
