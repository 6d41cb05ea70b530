#include "options/testing.h"

#include <math.h>
#include <stdlib.h>

testing_options testing_read(void)
{
    const char *time_every = getenv("SUNDOG_TIME_EVERY");
    const char *most_runs = getenv("SUNDOG_MOST_RUNS");
    const char *prolate = getenv("SUNDOG_PROLATE");
    const char *trial_factor = getenv("SUNDOG_TRIAL_FACTOR");
    const char *gpus = getenv("SUNDOG_PRETEND_GPUS");
    return (testing_options){
        .tiny_buffers = getenv("SUNDOG_TINY_BUFFERS") != NULL,
        .no_graphs = getenv("SUNDOG_NO_GRAPHS") != NULL,
        .one_stream = getenv("SUNDOG_ONE_STREAM") != NULL,
        .one_batch = getenv("SUNDOG_ONE_BATCH") != NULL,
        .few_neighbours = getenv("SUNDOG_FEW_NEIGHBOURS") != NULL,
        .trims_lists = getenv("SUNDOG_TRIM_LISTS") != NULL,
        .has_time_every = time_every != NULL,
        .time_every = time_every ? (int)fmin(fmax(strtod(time_every, NULL), 0), 1e6) : 0,
        .trial_factor = trial_factor ? fmin(fmax(strtod(trial_factor, NULL), 0), 1e3) : 0,
        .most_runs = most_runs ? (int)fmin(fmax(strtod(most_runs, NULL), 0), 1e6) : 0,
        .pretended_gpus = gpus ? (int)fmin(fmax(strtod(gpus, NULL), 0), 1e3) : 0,
        .has_prolate = prolate != NULL,
        .prolate = prolate && strtod(prolate, NULL) != 0,
        .instruction_set = getenv("SUNDOG_SIMD"),
    };
}
