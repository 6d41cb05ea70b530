/* The environment variables that exist for testing. docs/architecture.md lists them. */
#ifndef SUNDOG_OPTIONS_TESTING_H
#define SUNDOG_OPTIONS_TESTING_H

#include <stdbool.h>

typedef struct {
    bool tiny_buffers, no_graphs, one_stream, one_batch, few_neighbours, trims_lists;
    bool has_time_every;
    int time_every;
    /* If not 0, each trial seems to take so many times as long as the one before. */
    double trial_factor;
    int most_runs;      /* at a time, on the CPU or on one GPU; 0: choose */
    int pretended_gpus; /* for the choice of the number of ranks alone */
    bool has_prolate, prolate;
    const char *instruction_set; /* NULL: the best */
} testing_options;

testing_options testing_read(void);

#endif
