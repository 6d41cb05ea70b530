/* LINCS on the CPU, where only a few constraints are coupled to each other. A thread copies whole
 * chains aside and does all their rounds, so the threads need not meet between rounds. */
#ifndef SUNDOG_CONSTRAINTS_SHORT_CHAINS_H
#define SUNDOG_CONSTRAINTS_SHORT_CHAINS_H

#include "device/stage.h"

enum { MOST_CHAIN_ENDS = 64 };

/* Does all of lincs_rounds on `work`. It takes the local_system, which must list every chain whole,
 * with at most MOST_CHAIN_ENDS ends of constraints. */
extern const stage cpu_short_chains_stage;

#endif
