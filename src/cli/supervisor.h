/* With -ntmpi N, the first process starts mpiexec and waits. Launchers mangle signals and exit
 * statuses, so both go through files in a private folder: the supervisor creates one to ask for a
 * stop, and a rank leaves the outcome in another. The supervisor locks the folder while it lives.
 */
#ifndef SUNDOG_CLI_SUPERVISOR_H
#define SUNDOG_CLI_SUPERVISOR_H

#include "base/error.h"
#include "run/options.h"

/* Runs `sundog mdrun` with these arguments on `options->ranks` ranks. */
bool supervisor_run(const run_options *options, int argc, char **argv, error *err);

/* The ranks' side. */
bool supervisor_is_present(void);
bool supervisor_asks_to_stop(void);
bool supervisor_has_gone(void);

/* Which of -multidir's runs an outcome from this process is about, until the next call. */
enum { WHOLE_JOB = -1 };
void supervisor_speak_for(int run);

#endif
