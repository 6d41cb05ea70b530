/* What the options of `sundog mdrun` ask of a run. */
#ifndef SUNDOG_CLI_ARGUMENTS_H
#define SUNDOG_CLI_ARGUMENTS_H

#include "base/error.h"
#include "base/memory.h"
#include "run/options.h"

/* `argv` starts after the word mdrun. Strings in the result live in `argv` or in `pool`.
 * -nobackup is not in the result: it takes effect at once, for the whole process.
 * refusals_check must follow, since options that Sundog lacks leave no trace in the result. */
bool arguments_parse(int argc, char **argv, arena *pool, run_options *options, error *err);

#endif
