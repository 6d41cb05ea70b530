/* Before any run of a set starts, each does all that it would before its first output. */
#ifndef SUNDOG_CLI_REHEARSAL_H
#define SUNDOG_CLI_REHEARSAL_H

#include "cli/run_set.h"

/* Collective over the run. Finds its facts and its offers, or sets its outcome. Changes no file and
 * opens no device. */
void rehearse(run_set *set, member *m);

#endif
