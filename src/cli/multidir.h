/* -multidir: several runs in one job, each in its own directory. With as many ranks as directories,
 * or a multiple, each run has ranks of its own. With fewer, each is a thread of one rank. */
#ifndef SUNDOG_CLI_MULTIDIR_H
#define SUNDOG_CLI_MULTIDIR_H

#include "cli/simulation.h"

/* Collective. `whole` was parsed from the arguments, and has passed directories_check. Unless every
 * run can start, none does. Every rank gets the worst outcome. */
bool multidir_run(const run_options *whole, int argc, char **argv, const rank_set *job,
                  stop_source stop, error *err);

#endif
