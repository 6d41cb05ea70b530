/* How a process says that its run has ended. Launchers mangle messages and exit statuses, so under
 * a supervisor the outcome goes into a file, where the first one stands. */
#ifndef SUNDOG_PROCESS_OUTCOME_H
#define SUNDOG_PROCESS_OUTCOME_H

#include "base/error.h"

/* The variable that names that file. */
#define OUTCOME_FILE "SUNDOG_OUTCOME"

void outcome_expect_in(const char *path);
bool outcome_collect(const char *path, error *outcome);

/* To the supervisor if there is one, and otherwise a failure to standard error. */
void outcome_report(const error *outcome);

/* For a failure that cannot be returned: reports it and ends the process, from any thread. */
_Noreturn void outcome_abandon(const error *failure);

#endif
