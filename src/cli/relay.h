/* Takes a request to stop or pause from any run of -multidir to all the others, and adds up their
 * progress. The first ranks of the runs make one sum after another, and only ever test whether it
 * is done. So no run waits for another. The sum that finds no process at work is the last. */
#ifndef SUNDOG_CLI_RELAY_H
#define SUNDOG_CLI_RELAY_H

#include "cli/run_set.h"

/* How a run has ended in this job. Among coupled runs a later one overrides an earlier one. */
enum { END_NONE, END_FINISHED, END_STOPPED, END_FAILED, END_GPU_FAULT };

typedef struct {
    double steps, nanoseconds; /* since the step that it began at */
    double end, status;
} run_news;

typedef struct {
    double stop_requests, pause_requests, processes_at_work;
    double runs_ended, runs_finished; /* in any way, and at their last step */
    double runs_not_started;
    double nanoseconds, atom_steps; /* that this job has simulated, or will not */
    run_news runs[];                /* for each directory of an elastic set */
} set_tally;

/* Must stay in place. */
typedef struct {
    rank_set firsts; /* the count is 0 on other ranks */
    pthread_mutex_t *mpi_lock;
    size_t size; /* of a tally, in bytes */
    set_tally *sums;
    bool is_under_way;
    MPI_Request request;
    double next_start;
} relay;

/* Collective over the job. */
void relay_open(relay *r, run_set *set);

/* One that is all zeros, in the set's pool. */
set_tally *relay_new_tally(const relay *r, run_set *set);

/* Updates `all` if a sum has arrived. A rank that takes no part gets its own. Not to be called once
 * `all` has no process at work. */
void relay_poll(relay *r, const set_tally *own, set_tally *all);

void relay_close(relay *r);

#endif
