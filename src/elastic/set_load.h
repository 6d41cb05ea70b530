/* How many ranks the runs that are left of a set can use. These are pure functions. */
#ifndef SUNDOG_ELASTIC_SET_LOAD_H
#define SUNDOG_ELASTIC_SET_LOAD_H

#include "base/portable.h"

/* One that is going, or waits for its turn. */
typedef struct {
    int64_t atoms;
    int rank;
    bool is_coupled;
} placed_run;

typedef struct {
    int ranks;
    bool on_gpu;
    int places; /* of a rank: its GPUs, or else the runs that it takes to use its cores */
} set_capacity;

typedef struct {
    int runs;
    int filled_ranks; /* that they would keep busy */
    int busy_ranks;   /* that have any of them now */
    bool are_coupled; /* all of them */
    bool is_uneven;   /* a rank has none, and another has more than fill it */
} set_load;

/* The runs come in the order of their ranks. */
set_load set_load_of(const placed_run *runs, int count, set_capacity capacity);

/* The fewest nodes that are as fast as `nodes`, and at least 1. */
int set_load_fit(const set_load *load, int nodes, int ranks_per_node);

#endif
