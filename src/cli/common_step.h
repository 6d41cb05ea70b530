/* The checkpoints that a set resumes from. After a kill, some of its runs may be one checkpoint
 * ahead of the others, and then go back to the one before. These calls are collective. */
#ifndef SUNDOG_CLI_COMMON_STEP_H
#define SUNDOG_CLI_COMMON_STEP_H

#include "cli/run_set.h"

/* Rehearses every run from its newest checkpoint, and spreads those that are left to run. */
bool common_step_try_newest(run_set *set, error *err);

/* Once it is known which runs are coupled. Rehearses those again that must go back. If there is no
 * common step, each keeps its own. Changes no file. */
bool common_step_choose(run_set *set, error *err);

/* Once nothing else can refuse the set. Removes the checkpoints that do not lead up to a run's
 * first step, since a later -cpi could take them for this job's, even in a run that never got its
 * turn. */
bool common_step_settle(run_set *set, error *err);

#endif
