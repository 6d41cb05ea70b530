/* Takes a request to stop from any run of -multidir to all the others. The first ranks of the runs
 * form a ring, and each sends the next one message: when it hears of a request, or else at the end.
 * So no run ever waits for another, and no message is left over. */
#ifndef SUNDOG_CLI_RELAY_H
#define SUNDOG_CLI_RELAY_H

#include "cli/simulation.h"

typedef struct {
    const rank_set *job;
    stop_source own;
    int previous, next; /* negative on a rank outside the ring */
    bool has_sent;
    MPI_Request sending;
} relay;

relay relay_open(const rank_set *job, int ranks_per_run, stop_source own);

/* Asks to stop when `own` does, here or in another run. */
stop_source relay_source(relay *r);

/* Collective over the job, once this rank's run has ended. Waits for the other runs without a
 * deadline, and still passes requests on. */
void relay_close(relay *r, bool run_was_stopped);

#endif
