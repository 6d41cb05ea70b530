/* The files of a run, on the rank that writes them. */
#ifndef SUNDOG_OUTPUT_OUTPUTS_H
#define SUNDOG_OUTPUT_OUTPUTS_H

#include "core/tables.h"
#include "formats/file_lock.h"
#include "output/file_set.h"
#include "output/log.h"
#include "output/trajectory.h"
#include "output/warnings.h"

typedef struct {
    arena memory;
    const run_options *options;
    const host_tables *tables;
    name_lock gro, json;
    output_file *files;   /* as in the options; the trajectories belong to the writer's thread */
    const void **writers; /* for each that is open and a module's: that module */
    bool has_module_files;
    writer *writer;
    energy_table energies;
    drift_record drift;
    warnings warnings;
} outputs;

typedef struct {
    const run_options *options;
    const md_system *sys;
    const host_tables *tables;
    const engine *e;
    const checkpoint *appended; /* whose files to go on in; or NULL */
    int64_t first_step;
} outputs_source;

/* outputs_close must follow, even after a failure. */
bool outputs_open(outputs *out, const outputs_source *from, error *err);

/* NULL if it is not open, as after a failure to write it. */
static inline FILE *outputs_log(const outputs *out)
{
    return out->files[FILE_LOG].stream;
}

/* Lets the modules write their first lines in the log, and their last. */
void outputs_introduce_modules(const outputs *out);
void outputs_conclude_modules(const outputs *out);

/* Records and frames must each come in the order of their steps. */
bool outputs_add_record(outputs *out, const schedule *steps, const energy_record *record,
                        error *err);
/* Instead, for a record that stands alone: it goes to the log and the energy file, into no sums. */
bool outputs_add_evaluation(outputs *out, const energy_record *record, double time, error *err);
/* Gives the modules' files a step, after its record if it has one. */
void outputs_add_step(outputs *out, const step_output *step);
bool outputs_flush_steps(outputs *out, error *err);
/* Takes over the snapshot. */
void outputs_add_frame(outputs *out, frame_request request, const periodic_box *box,
                       snapshot taken);

/* Collective, with `out` NULL on all ranks but the first. A slow disk can take longer than the
 * deadline, so the ranks keep in touch while they wait for the writer: until it has done a job, has
 * room for another, or has done them all. */
void outputs_await_job(const rank_set *ranks, const outputs *out, int64_t number);
void outputs_await_room(const rank_set *ranks, const outputs *out);
void outputs_await_all(const rank_set *ranks, const outputs *out);

/* Waits for the writer, and closes all but the log, so that it can report the outcome. */
bool outputs_finish(outputs *out, error *err);
bool outputs_close(outputs *out, error *err);

#endif
