/* The choice of a GPU and of cores for each rank of a node. It asks the machine nothing, so it
 * works on described ones too. A CPU is a hardware thread, by the operating system's number. */
#ifndef SUNDOG_RUN_PLACEMENT_H
#define SUNDOG_RUN_PLACEMENT_H

#include "run/options.h"

#include <hwloc.h>
#include <sched.h>
#include <stdio.h>

enum { GPU_NAME_SIZE = 96 };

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

typedef struct {
    const run_options *options; /* for -gpu_id and -pin */
    bool on_gpu;
    int threads;       /* for each rank; 0: choose */
    bool has_progress; /* each rank may have libhalo's progress thread */
    bool openmp_binds;
} placement_request;

typedef enum {
    BIND_NOTHING,
    BIND_HELPERS, /* OpenMP places the compute threads */
    BIND_RANK,    /* every thread may use all of `share` */
    BIND_THREADS, /* each compute thread has a CPU of its own */
} binding_kind;

typedef struct {
    int gpu; /* the rank's own number for it. -gpu_id may name one that is not there. */
    int threads;
    binding_kind binds;
    cpu_set_t share;
    cpu_set_t helpers;             /* for all threads but the compute threads */
    short thread_cpu[CPU_SETSIZE]; /* with BIND_THREADS */
} rank_place;

/* The ranks of a node get answers that fit together. `topology` may be NULL, or lack some CPUs,
 * each of which then counts as a core. */
rank_place placement_choose(hwloc_topology_t topology, const node_view *node,
                            const placement_request *request);

/* The GPU of a rank that knows only its number among `ranks`. Negative if the choice has to wait
 * for the others, because some GPUs are nearer to this rank than others. */
int placement_early_gpu(hwloc_topology_t topology, const rank_view *own, int rank, int ranks,
                        const run_options *options);

/* A phrase such as "pinned to cores 0-3". */
void placement_print(FILE *out, const rank_place *place);

#endif
