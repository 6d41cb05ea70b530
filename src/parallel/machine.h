/* What this machine has. Nothing here can end a run. */
#ifndef SUNDOG_PARALLEL_MACHINE_H
#define SUNDOG_PARALLEL_MACHINE_H

#include "parallel/gpu_assignment.h"

/* Sockets, NUMA nodes, cores and CPUs, with those that a cgroup hides, so that all ranks of a node
 * have the same. NULL on failure. */
hwloc_topology_t machine_load_topology(void);
void machine_free_topology(hwloc_topology_t machine);

/* The CPUs that this process may use, and its first `gpu_count` GPUs. */
void machine_view(int gpu_count, rank_view *view);

#endif
