/* Checkpoints, in GROMACS's format. Sundog's own part follows the footer, where GROMACS does not
 * look. docs/checkpoints.md has the layout. */
#ifndef SUNDOG_FORMATS_CPT_H
#define SUNDOG_FORMATS_CPT_H

#include "formats/edr.h"
#include "formats/output.h"
#include "model/state.h"

/* The running sums of the energy terms, over the steps before the checkpoint's. */
typedef struct {
    int terms;                          /* may be 0 if there are no samples */
    int64_t frame_steps, frame_samples; /* since the last frame of the energy file */
    int64_t run_steps, run_samples;
    double *sums, *squared_deviations; /* over the frame's samples */
    double *run_sums;
    edr_samples waiting; /* of free energy, for the next frame */
} energy_history;

typedef struct {
    arena memory; /* owns what the other members point to */
    const char *written_by, *written_at;
    int file_version;
    int own_version; /* of Sundog's part; 0 if GROMACS wrote the file */
    bool double_precision;

    int atom_count, thermostat_group_count;
    int integrator;
    unsigned entries; /* which kinds of state it has, as cpt_entries_for gives them */
    int part;         /* counts the runs from 1 */
    double time;
    int cells[3];
    /* With free energy. They follow from the input and `state`, and are only checked. */
    double lambda[LAMBDA_COMPONENTS];
    int pull_coordinates; /* to write it */

    md_state state; /* half_kinetic and flips are known only with Sundog's part */
    /* NULL, or the state at the last pair search before `state`. An exact restart needs it. */
    md_state *searched;
    plan_conditions conditions; /* known only if they are revised; an exact restart needs them */
    energy_history energies;
    int file_count;
    output_mark *files; /* the log is first */
} checkpoint;

/* The sections of pulling, which GROMACS has entries for too. The first has the groups' centres in
 * the step before. The second has the number of steps in the sums of values and in those of forces,
 * 15 sums for each coordinate and 3 for each group. */
#define CPT_PULL_CENTRES "pull centres"
#define CPT_PULL_AVERAGES "pull averages"

/* A run can resume only from a checkpoint that has exactly these. */
unsigned cpt_entries_for(const run_settings *settings);

/* Ignores the members that say who wrote it. Write errors stay in the stream. */
void cpt_write(FILE *out, const checkpoint *cpt);

/* `name` is for messages. On failure nothing is left to free; on success arena_free(&cpt->memory)
 * releases it. */
bool cpt_parse(const uint8_t *data, size_t size, const char *name, checkpoint *cpt, error *err);
bool cpt_read(const char *path, checkpoint *cpt, error *err);

/* Where the checkpoint before this one is kept. */
const char *cpt_previous_path(arena *pool, const char *path);
/* Where -cpnum keeps that of this step. */
const char *cpt_numbered_path(arena *pool, const char *path, int64_t step);

#endif
