/* Turns a fault that the stages have noted into the run's message. */
#ifndef SUNDOG_OUTPUT_FAULTS_H
#define SUNDOG_OUTPUT_FAULTS_H

#include "output/outputs.h"

/* Collective. Reports the earliest of the ranks' faults, which was in `step`, and returns false.
 * The engine's records must hold the last sound positions. Those near the atoms at fault go to a
 * .pdb beside the log. Without `out` on the first rank, as in a replay, the message says little. */
bool fault_report(engine *e, const outputs *out, const fault *own, int64_t step, error *err);

#endif
