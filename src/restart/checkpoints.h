/* Takes a run's checkpoints. The steps wait only while the atoms are copied off the devices; the
 * writer's thread orders them, syncs the outputs and replaces the file. */
#ifndef SUNDOG_RESTART_CHECKPOINTS_H
#define SUNDOG_RESTART_CHECKPOINTS_H

#include "output/outputs.h"
#include "restart/resume.h"

/* A state whose atoms are not yet in order. */
typedef struct {
    md_state state;
    snapshot atoms;
    arena sections;
} captured_state;

/* The caller sets the members up to `out`, and leaves the rest zero. */
typedef struct {
    const run_options *options;
    const resumption *from;
    const md_state *origin; /* that the engine was created with */
    engine *e;
    outputs *out; /* NULL on all ranks but the first */

    captured_state latest, searched;
    double next_due;
    int64_t last_job;
    int count;
    double longest_pause; /* seconds */
} checkpointer;

void checkpoints_start(checkpointer *c);
/* After the writer has finished. */
void checkpoints_free(checkpointer *c);

/* By this rank's clock. */
bool checkpoints_are_due(const checkpointer *c);

/* The next two are collective, and need `kept` filled, `read` fresh from the device, and all
 * earlier output passed on. */

/* Notes the state of the last search, for a checkpoint that will fall between two. */
bool checkpoints_note_search(checkpointer *c, const run_state *read, error *err);

/* A failure to write shows later, in writer_check or in `err` on the first rank. */
bool checkpoints_write(checkpointer *c, const run_state *read, bool at_search, error *err);

#endif
