/* What the log says of replica exchange. Scripts such as demux.pl parse these lines, so they have
 * GROMACS's words and columns. */
#ifndef SUNDOG_ENSEMBLE_REPL_LINES_H
#define SUNDOG_ENSEMBLE_REPL_LINES_H

#include "ensemble/profile.h"
#include "ensemble/statistics.h"

typedef struct {
    int index, count;
    const replica_profile *profiles;
    bool between_hamiltonians;
    bool counts_work; /* of the barostats, which would otherwise cancel */
    int interval, seed;
} ladder;

void repl_lines_start(FILE *log, const ladder *set);
void repl_lines_attempt(FILE *log, const ladder *set, int64_t step, double time,
                        const exchange_attempt *attempt, const exchange_statistics *so_far);
void repl_lines_end(FILE *log, const exchange_statistics *s);

#endif
