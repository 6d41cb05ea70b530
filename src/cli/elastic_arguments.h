/* The options of `sundog elastic`. */
#ifndef SUNDOG_CLI_ELASTIC_ARGUMENTS_H
#define SUNDOG_CLI_ELASTIC_ARGUMENTS_H

#include "base/error.h"
#include "elastic/options.h"

/* `argv` starts after the word elastic. Strings in the result live in `argv` or in `pool`. */
bool elastic_arguments_parse(int argc, char **argv, arena *pool, elastic_options *options,
                             error *err);

void elastic_print_help(FILE *out);

#endif
