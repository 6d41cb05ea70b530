/* Trajectories and the final structure. A thread of its own orders, compresses and saves each
 * snapshot while the steps go on. */
#ifndef SUNDOG_RUN_TRAJECTORY_H
#define SUNDOG_RUN_TRAJECTORY_H

#include "run/options.h"
#include "stages/local.h"

typedef struct trajectory trajectory;

typedef struct {
    int64_t step;
    bool is_final; /* it goes to the .gro too */
    periodic_box box;
    snapshot_atom *atoms; /* from memory_alloc, in any order and with padding */
    size_t count;
} snapshot;

/* Creates the files that the input asks for. NULL on failure. */
trajectory *trajectory_open(const md_system *sys, const run_options *options, error *err);

/* Takes over the snapshot's atoms. Waits until the one before is saved, and reports its failure. */
bool trajectory_post(trajectory *out, snapshot taken, error *err);

/* Saves what is pending, and frees `out`, which may be NULL. */
bool trajectory_close(trajectory *out, error *err);

#endif
