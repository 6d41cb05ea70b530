/* With -ntmpi N, the first process starts mpiexec and waits. Launchers mangle signals and exit
 * statuses, so both go through files in a private folder: the supervisor creates one to ask for a
 * stop, and a rank leaves the outcome in another. The supervisor locks the folder while it lives.
 */
#ifndef SUNDOG_CLI_SUPERVISOR_H
#define SUNDOG_CLI_SUPERVISOR_H

#include "base/error.h"

/* Runs `sundog mdrun` with these arguments on that many ranks. */
bool supervisor_run(int ranks, int argc, char **argv, error *err);

/* The ranks' side. */
bool supervisor_is_present(void);
bool supervisor_asks_to_stop(void);
bool supervisor_has_gone(void);

#endif
