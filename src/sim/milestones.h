/* What the first rank tells its log and its caller at the two ends of a run. */
#ifndef SUNDOG_SIM_MILESTONES_H
#define SUNDOG_SIM_MILESTONES_H

#include "sim/handle.h"

void milestones_start(const sundog_sim *sim);

/* Closes the outputs. `err` holds the outcome so far, and gets the final one. */
void milestones_end(const sundog_sim *sim, error *err);

#endif
