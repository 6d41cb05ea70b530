/* What an elastic set remembers of each run from segment to segment, since its files do not tell:
 * where -nsteps ends it, and whether it is over. The first rank of a segment gets the entries and
 * reports those that change. The supervisor keeps them. */
#ifndef SUNDOG_ELASTIC_ROSTER_H
#define SUNDOG_ELASTIC_ROSTER_H

#include "base/error.h"
#include "base/memory.h"
#include "options/options.h"

/* Plain data, which a successor job copies. */
typedef struct {
    int number;     /* of its directory */
    bool continues; /* -cpi was given, so -nsteps counts from its checkpoint */
    bool has_last_step;
    int64_t last_step;
    bool is_over;
    exit_status status; /* then, */
    int64_t steps;      /* and those since its input's first */
    int gpu_faults;     /* in a row, */
    int64_t fault_step; /* of segments that it began at this step */
} roster_entry;

/* Has no entries for a single run. */
typedef struct {
    int count;
    roster_entry *entries;
} roster;

/* `pool` holds it. */
roster roster_start(const run_options *options, arena *pool);

typedef struct {
    int finished, failed, left;
} roster_tally;

roster_tally roster_count(const roster *runs);

/* If any run has failed, their highest status takes the place of a lower one, with their names. */
void roster_name_failures(const roster *runs, const run_options *options, error *err);

#endif
