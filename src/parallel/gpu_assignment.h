/* Which GPU each rank of a node gets. The topology only tells near GPUs from far ones, so `machine`
 * may be NULL if all are beside the same CPUs. A CPU is a hardware thread. */
#ifndef SUNDOG_PARALLEL_GPU_ASSIGNMENT_H
#define SUNDOG_PARALLEL_GPU_ASSIGNMENT_H

#include "base/memory.h"
#include "options/options.h"

#include <hwloc.h>
#include <sched.h>

enum { GPU_NAME_SIZE = 96 };

typedef enum { LEVEL_NUMA, LEVEL_SOCKET, LEVEL_NODE } cpu_level;

typedef struct {
    char name[GPU_NAME_SIZE]; /* the same for all ranks, unlike its number */
    cpu_set_t near;           /* empty if that is unknown */
} gpu_view;

/* What one rank finds. It has no pointers, so ranks can send it to each other. */
typedef struct {
    cpu_set_t allowed;
    bool writes;  /* it has the writer thread */
    bool has_gpu; /* it took `gpu` before it knew of the others, and keeps it */
    int gpu;
    int gpu_count;
    gpu_view gpus[MAX_GPU_IDS];
} rank_view;

typedef struct node_view {
    const rank_view *ranks;
    int count;
    int own; /* the rank to place */
} node_view;

/* The CPUs beside a GPU, those of their sockets, or all. Any of them may be beside an unknown GPU.
 */
cpu_set_t gpu_cpus_around(hwloc_topology_t machine, const rank_view *rank, int gpu,
                          cpu_level level);

/* The GPU of each rank, by that rank's own numbers. */
int *gpu_assign(hwloc_topology_t machine, const node_view *node, const run_options *options,
                arena *pool);

/* The GPU of a rank that knows only its number among `ranks`. Negative if the choice has to wait
 * for the others, because some GPUs are nearer to this rank than others. */
int gpu_assign_early(hwloc_topology_t machine, const rank_view *own, int rank, int ranks,
                     const run_options *options);

/* How many GPUs fall to this rank, if those that see the same ones divide them. At least one. */
int gpu_count_for_rank(const node_view *node, const run_options *options);

/* The node as if each rank were so many, none of which has taken a GPU. `own` is this rank's first.
 */
node_view node_view_divide(const node_view *node, const int *counts, arena *pool);

/* How many of the GPUs that `rank` sees have gone to no rank. */
int gpu_count_idle(const node_view *node, const int *gpu_of, int rank);

#endif
