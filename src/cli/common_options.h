/* What the options that every gmx command has do to the process: -nice, -copyright and -debug. */
#ifndef SUNDOG_CLI_COMMON_OPTIONS_H
#define SUNDOG_CLI_COMMON_OPTIONS_H

#include "options/options.h"

/* Call it once in each process that computes, and not in a supervisor, whose ranks would inherit
 * its niceness and add to it. Only the rank that `speaks` prints. */
void common_options_apply(const run_options *options, bool speaks);

#endif
