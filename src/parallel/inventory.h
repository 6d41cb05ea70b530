/* The machines that a run is on, for its log. */
#ifndef SUNDOG_PARALLEL_INVENTORY_H
#define SUNDOG_PARALLEL_INVENTORY_H

#include "parallel/placement.h"
#include "parallel/ranks.h"

enum { INVENTORY_NAME_SIZE = 128 };

typedef struct {
    int cores, cpus; /* that the job's ranks may use, on all of the run's nodes */
    /* Of this rank's node. Each is empty if the system does not tell. */
    char host[INVENTORY_NAME_SIZE], vendor[INVENTORY_NAME_SIZE], brand[INVENTORY_NAME_SIZE];
} inventory;

/* Collective. One rank of each node `counts` its cores. */
inventory inventory_take(const rank_set *ranks, hwloc_topology_t machine, const rank_place *place,
                         bool counts);

#endif
