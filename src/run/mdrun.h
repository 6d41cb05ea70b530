#ifndef SUNDOG_RUN_MDRUN_H
#define SUNDOG_RUN_MDRUN_H

#include "run/loop.h"

/* Collective. Runs a simulation from its input to its outputs, and gives every rank the same
 * outcome. Nothing is written unless the input can be run. */
bool mdrun(const run_options *options, const rank_set *ranks, stop_source stop, error *err);

#endif
