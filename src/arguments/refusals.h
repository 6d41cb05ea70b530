/* The options that ask for something which Sundog lacks. Some do so only with certain inputs. */
#ifndef SUNDOG_ARGUMENTS_REFUSALS_H
#define SUNDOG_ARGUMENTS_REFUSALS_H

#include "base/error.h"
#include "options/options.h"

/* `options` were parsed from the arguments. If any is refused, this fails with one message that
 * names them all, and what the input lacks support for too. Otherwise the run judges the input. */
bool refusals_check(int argc, char **argv, const run_options *options, error *err);

#endif
