/* Keeps a run from writing over a file that it reads, and from writing two outputs to one file. */
#ifndef SUNDOG_OUTPUT_NAME_CLASHES_H
#define SUNDOG_OUTPUT_NAME_CLASHES_H

#include "base/error.h"
#include "options/options.h"

/* `options` has the names that the outputs really get. Only those that this run writes count, by
 * whatever path or link they are reached. A checkpoint may replace the one that -cpi names, and
 * devices may be shared. Changes nothing. */
bool name_clashes_check(const run_options *options, const md_system *sys, error *err);

/* Renames the files that may share a name, and do. */
void name_clashes_avoid(run_options *options, const md_system *sys, arena *pool);

#endif
