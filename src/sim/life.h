/* A simulation from its input to its outputs. These calls are collective over the job, and leave
 * their outcome in the handle, the same on every rank. */
#ifndef SUNDOG_SIM_LIFE_H
#define SUNDOG_SIM_LIFE_H

#include "sim/handle.h"

/* The job must be set. Nothing is written unless the input can be run. */
void life_begin(sundog_sim *sim, const run_options *options);

/* Does what is left, and ends the run. */
void life_run(sundog_sim *sim);

/* After any call of the loop, which has returned `ok`: ends the run if it has failed or is over.
 * Returns whether nothing has failed. */
bool life_go_on(sundog_sim *sim, bool ok);

/* Releases all but the handle's own memory. */
void life_release(sundog_sim *sim);

#endif
