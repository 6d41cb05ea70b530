/* What this machine has, and the binding of threads to its cores. Nothing here can end a run. */
#ifndef SUNDOG_RUN_MACHINE_H
#define SUNDOG_RUN_MACHINE_H

#include "run/placement.h"

/* Sockets, NUMA nodes, cores and CPUs, with those that a cgroup hides, so that all ranks of a node
 * have the same. NULL on failure. */
hwloc_topology_t machine_load_topology(void);
void machine_free_topology(hwloc_topology_t machine);

/* The CPUs that this process may use, and its first `gpu_count` GPUs. */
void machine_view(int gpu_count, rank_view *view);

/* Moves all threads to the rank's share, so that memory which is touched from now on is near it. */
void machine_bind_rank(const rank_place *place);

/* Gives the compute threads and all other threads their CPUs. */
void machine_bind_threads(const rank_place *place);

#endif
