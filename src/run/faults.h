/* What can go wrong with the physics during a run, in words. */
#ifndef SUNDOG_RUN_FAULTS_H
#define SUNDOG_RUN_FAULTS_H

#include "run/engine.h"

/* Collective. `step` is the earliest in which any rank has a fault. Returns false. */
bool fault_report(const rank_set *ranks, const fault *own, int64_t step, error *err);

#endif
