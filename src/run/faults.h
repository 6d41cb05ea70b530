/* What can go wrong with the physics during a run, in words. */
#ifndef SUNDOG_RUN_FAULTS_H
#define SUNDOG_RUN_FAULTS_H

#include "run/engine.h"

void fault_report(const fault *first, error *err);

/* Collective, after a search that fitted. Whether every listed term has a rank, and the box still
 * has room for the cut-off and the domains. */
bool fault_check_search(const engine *e, const run_state *state, int64_t step, error *err);

#endif
