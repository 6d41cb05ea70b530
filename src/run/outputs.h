/* The files of a run, on the rank that writes them. */
#ifndef SUNDOG_RUN_OUTPUTS_H
#define SUNDOG_RUN_OUTPUTS_H

#include "formats/output.h"
#include "run/log.h"
#include "run/schedule.h"
#include "run/trajectory.h"

typedef struct {
    arena memory;
    output_file log, edr;
    trajectory *frames;
    energy_table energies;
    drift_record drift;
    int64_t last_energy_frame;
    double hottest; /* K, in any record */
} outputs;

/* outputs_close must follow, even after a failure. */
bool outputs_open(outputs *out, const md_system *sys, const run_options *options, error *err);

/* Records must come in the order of their steps. */
bool outputs_add_record(outputs *out, const schedule *plan, const energy_record *record,
                        error *err);

/* Waits for the trajectories, and closes all but the log, so that it can report the outcome. */
bool outputs_finish(outputs *out, error *err);
bool outputs_close(outputs *out, error *err);

#endif
