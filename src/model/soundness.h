/* What no gmx grompp writes, or no program could run. An input that has it is bad, whereas one that
 * only Sundog cannot run is for support.c to name. */
#ifndef SUNDOG_MODEL_SOUNDNESS_H
#define SUNDOG_MODEL_SOUNDNESS_H

#include "model/system.h"

/* The first such problem as a clause, or NULL. The settings must be complete. */
const char *soundness_find_problem(const md_system *sys);

#endif
