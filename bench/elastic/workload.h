/* The jobs that come to the cluster. Times are in seconds. */
#ifndef SUNDOG_BENCH_WORKLOAD_H
#define SUNDOG_BENCH_WORKLOAD_H

#include "physics/random.h"
#include "scaling.h"

enum { CLUSTER_NODES = 64, RUNS = 96, MOST_JOBS = 1024, HOUR = 3600 };

typedef struct {
    const char *name;
    int burst;     /* runs that come together */
    double others; /* the share of the cluster that other users ask for */
} pattern;

/* A run of Sundog, or without a system another user's job. */
typedef struct {
    double arrival;
    const scaling *system;
    double steps;    /* of a run */
    int nodes;       /* of another job */
    double duration; /* likewise */
    random_stream noise;
} submission;

typedef struct {
    int count;
    submission jobs[MOST_JOBS]; /* in order of arrival */
} workload;

/* It points into the network. */
void workload_draw(const pattern *bursts, const network *net, int seed, workload *load);

#endif
