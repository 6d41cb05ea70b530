/* Walkers pool their samples on the host, in the middle of each update.
 *
 * One walker may have to repeat steps whose samples the others have used by then. So it keeps what
 * was pooled until a search has accepted those steps, and uses that again. All walkers thus have
 * the same bias at all times. */
#ifndef SUNDOG_FORCES_AWH_SHARING_H
#define SUNDOG_FORCES_AWH_SHARING_H

#include "forces/awh/biases.h"

/* Starts as {0}. */
typedef struct {
    struct pooled_step *newest;
    bool has_compared; /* the walkers' biases */
} pool_journal;

typedef struct {
    int64_t step;
    bool updates, needs_friction;
} pooling;

/* Collective, after a step in which the walkers meet, or its repetition. Gives the shared biases on
 * the back end what all their walkers have found. */
bool sharing_pool(pool_journal *journal, const host_bias *biases, int count, const replica *walkers,
                  int walker_count, engine *e, pooling what, error *err);

void sharing_forget(pool_journal *journal);

#endif
