/* With -ntmpi N, the first process starts mpiexec and waits. */
#ifndef SUNDOG_CLI_SUPERVISOR_H
#define SUNDOG_CLI_SUPERVISOR_H

#include "base/error.h"
#include "options/options.h"

/* Runs `sundog mdrun` with these arguments on `options->ranks` ranks. */
bool supervisor_run(const run_options *options, int argc, char **argv, error *err);

#endif
