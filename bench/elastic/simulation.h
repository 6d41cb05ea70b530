/* Simulates a workload on the cluster, event by event, with every run under the policy. */
#ifndef SUNDOG_BENCH_SIMULATION_H
#define SUNDOG_BENCH_SIMULATION_H

#include "elastic/policy.h"
#include "workload.h"

#include <stdio.h>

/* Means over the runs. Times are in hours, from submission. */
typedef enum {
    NODE_HOURS, /* idle ones included */
    WAIT,
    SOLUTION,
    RESIZES,
    OTHERS_WAIT, /* over the other users' jobs */
    FIGURES,
} figure;

typedef struct {
    double of[FIGURES];
} results;

/* A fixed allocation has settings with one size. The cost is in seconds. Besides the scheduler's
 * lines, a trace gets "job JOB ARRIVAL ATOMS STEPS" and "sample JOB FROM TO SIZE STEPS". */
results simulation_run(const workload *load, policy_settings settings, double resize_cost,
                       FILE *trace);

#endif
