/* The names of a run's files, completed by GROMACS's rules. */
#ifndef SUNDOG_ARGUMENTS_FILE_OPTIONS_H
#define SUNDOG_ARGUMENTS_FILE_OPTIONS_H

#include "arguments/command_line.h"
#include "options/options.h"

/* A name may be that of a format which Sundog lacks: refusals.h sees to that. The name of an input
 * depends on which files exist in the options' folder. */
void file_options_set(const command_line *line, run_options *options);

#endif
