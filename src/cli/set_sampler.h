/* What the first rank of an elastic set tells the supervisor: samples of the whole set, and the
 * entries of the roster that change. On other ranks, and in other sets, these calls do nothing.
 * A set's step is the sum of the steps that its runs have done since their inputs' first. */
#ifndef SUNDOG_CLI_SET_SAMPLER_H
#define SUNDOG_CLI_SET_SAMPLER_H

#include "cli/relay.h"
#include "elastic/control.h"

typedef struct {
    double steps, nanoseconds, atom_steps;
} set_work;

typedef struct {
    const run_set *set; /* NULL where it does nothing */
    set_capacity capacity;
    int64_t first_step;
    bool *is_judged; /* for each run: its end in this segment has been dealt with */
    placed_run *left;
    set_work done;     /* in this segment, up to the last sample */
    double last_time;  /* of that */
    double last_look;  /* at the runs, */
    double busy_ranks; /* and the integral over time of the ranks that had one, since the sample */
} set_sampler;

/* Before any rank starts a run, which the supervisor must not miss the last steps of. */
void set_sampler_begin(set_sampler *s, run_set *set);
/* Takes a sample if one is due. */
void set_sampler_poll(set_sampler *s, const set_tally *all);
/* With the last sum. */
void set_sampler_end(set_sampler *s, const set_tally *all);

#endif
