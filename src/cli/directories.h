/* The directories of -multidir. */
#ifndef SUNDOG_CLI_DIRECTORIES_H
#define SUNDOG_CLI_DIRECTORIES_H

#include "base/error.h"
#include "options/options.h"

/* Whether they exist and differ, can share out `options->ranks` and the threads, and write
 * no file that another of them reads or writes. Changes nothing. */
bool directories_check(const run_options *options, error *err);

/* Puts the directory's name in front of a failure, if there is one. */
void directories_name_in(error *err, const char *directory);

#endif
