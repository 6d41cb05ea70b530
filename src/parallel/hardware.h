/* Which device and which cores a rank uses. */
#ifndef SUNDOG_PARALLEL_HARDWARE_H
#define SUNDOG_PARALLEL_HARDWARE_H

#include "base/memory.h"
#include "device/backend.h"
#include "parallel/inventory.h"
#include "parallel/placement.h"
#include "parallel/ranks.h"

typedef struct hardware_choice {
    bool on_gpu;
    bool joins_batch;    /* the plan decides that */
    int ranks_per_gpu;   /* the most on any that the run uses */
    const char *why_cpu; /* NULL on a GPU */
    rank_place place;
    int nodes; /* that the run's ranks are on */
    inventory machines;
} hardware_choice;

/* Open MPI 5 moves device memory directly only if a GPU is in use when it starts. This takes the
 * one that hardware_choose will, which also reports any failure. It takes none if the choice
 * depends on where the other ranks are bound. */
void hardware_precede_mpi(const run_options *options);

/* How many this process could use with these options. It needs no MPI. */
int hardware_count_gpus(const run_options *options);

/* libhalo's. Whether `auto` needs it on GPUs shows only once they are in use. */
bool hardware_may_have_progress_thread(const halo_options *halo, bool on_gpu, bool one_node);

/* Collective over a job of several runs. Notes in the options what this rank shares with the ranks
 * of all of them, so that each run can then choose without the others. `pool` holds the notes. */
void hardware_share_node(const rank_set *job, const rank_set *run, run_options *options,
                         arena *pool);

/* Collective. All ranks get the same kind of device. A choice in the options stands. */
bool hardware_choose(const run_options *options, const rank_set *ranks, hardware_choice *choice,
                     error *err);

/* Collective over a job whose ranks run their `runs` as threads. Divides what this rank would take,
 * `whole`, into `*count` parts: one for each of its GPUs, or cores for each run that goes at a
 * time. That is `at_once` of them, or with 0 as many as there are cores for. The options are those
 * of hardware_share_node, with the threads of the whole job. `pool` holds the result. A failure is
 * this rank's alone. */
const hardware_choice *hardware_divide(const run_options *options, const rank_set *job,
                                       const hardware_choice *whole, int runs, int at_once,
                                       arena *pool, int *count, error *err);

/* For the same options: this rank's GPUs, or else the runs that it takes to use its cores. That is
 * one unless their threads are given. */
int hardware_count_places(const run_options *options, const rank_set *job,
                          const hardware_choice *whole);

/* In bytes; infinite on the CPU, or if it is unknown. It starts the GPU. */
double hardware_free_gpu_memory(const hardware_choice *choice);

/* Collective. Starts the GPU that the run will choose, which is slow, ahead of time. */
void hardware_warm_up(const run_options *options, const rank_set *ranks);

/* NULL on failure. */
backend *hardware_open(const hardware_choice *choice, const run_options *options, bool may_tune,
                       error *err);

#endif
