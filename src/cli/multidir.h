/* -multidir: several runs in one job, each in its own directory and on its own ranks. Unless they
 * share an AWH bias, they meet only twice: when all have checked their inputs, and when all have
 * ended. */
#ifndef SUNDOG_CLI_MULTIDIR_H
#define SUNDOG_CLI_MULTIDIR_H

#include "cli/simulation.h"

/* Collective. `whole` was parsed from the arguments, and has passed directories_check. Unless every
 * run can start, none does. Every rank gets the worst outcome. */
bool multidir_run(const run_options *whole, int argc, char **argv, const rank_set *job,
                  stop_source stop, error *err);

#endif
