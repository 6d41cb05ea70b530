/* What the options of `sundog mdrun` ask of a run. */
#ifndef SUNDOG_ARGUMENTS_ARGUMENTS_H
#define SUNDOG_ARGUMENTS_ARGUMENTS_H

#include "base/error.h"
#include "base/memory.h"
#include "options/options.h"

/* `argv` starts after the word mdrun. Strings in the result live in `argv` or in `pool`.
 * Relative names lie in `folder`, unless that is NULL.
 * refusals_check must follow, since options that Sundog lacks leave no trace in the result. */
bool arguments_parse(int argc, char **argv, const char *folder, arena *pool, run_options *options,
                     error *err);

#endif
