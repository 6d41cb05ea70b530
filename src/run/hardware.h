/* Which device and which cores a rank uses. */
#ifndef SUNDOG_RUN_HARDWARE_H
#define SUNDOG_RUN_HARDWARE_H

#include "run/options.h"
#include "run/ranks.h"
#include "stages/backend.h"

typedef struct {
    bool on_gpu;
    const char *why_cpu; /* if a GPU was allowed but there is none; else NULL */
    int gpu;
    int threads;
    int first_core; /* among those that the rank may use; negative: threads are not pinned */
} hardware_choice;

/* Open MPI 5 moves device memory directly only if a GPU is in use when it starts. This takes the
 * one that hardware_choose will, which also reports any failure. */
void hardware_precede_mpi(const run_options *options);

/* Collective over a job of several runs. Notes in the options what this rank shares with the ranks
 * of all of them, so that each run can then choose without the others. */
void hardware_share_node(const rank_set *job, run_options *options);

/* Collective. All ranks get the same kind of device. */
bool hardware_choose(const run_options *options, const rank_set *ranks, hardware_choice *choice,
                     error *err);

/* NULL on failure. */
backend *hardware_open(const hardware_choice *choice, bool long_run, error *err);

/* Threads that start later inherit the main thread's core, so call this after starting them. */
void hardware_pin_threads(const hardware_choice *choice);

#endif
