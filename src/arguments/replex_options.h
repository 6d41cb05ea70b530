/* The options of replica exchange and solute tempering. */
#ifndef SUNDOG_ARGUMENTS_REPLEX_OPTIONS_H
#define SUNDOG_ARGUMENTS_REPLEX_OPTIONS_H

#include "arguments/command_line.h"
#include "options/options.h"

/* After the files have been named. */
void replex_options_set(const command_line *line, run_options *options);

#endif
