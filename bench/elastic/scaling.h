/* The table that bench/scaling_model.py writes, with one GPU for a node. */
#ifndef SUNDOG_BENCH_SCALING_H
#define SUNDOG_BENCH_SCALING_H

#include "base/portable.h"

enum { MOST_NODES = 16, MOST_SYSTEMS = 8, MOST_NETWORKS = 4 };

/* One system on one network, by the number of nodes. */
typedef struct {
    int atoms;
    double speed[MOST_NODES + 1]; /* steps per second */
    double efficiency[MOST_NODES + 1];
} scaling;

typedef struct {
    char name[32];
    int count;
    scaling systems[MOST_SYSTEMS];
} network;

typedef struct {
    int count;
    network networks[MOST_NETWORKS];
} scaling_table;

/* False unless the file has every size of every system, in order. */
bool scaling_read(const char *path, scaling_table *table);

#endif
