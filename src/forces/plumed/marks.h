/* How long PLUMED's tables were at each checkpoint, so that a resumed run can drop the rows and
 * hills that came later. PLUMED saves its state at the end of the step that a checkpoint precedes,
 * so the marks cannot be in the checkpoint. They are in a file beside it, a line for each table:
 *
 *     STEP BYTES CHECKSUM NAME
 *
 * A line without a name ends each set, and its BYTES is 1 if PLUMED had taken the step. A set from
 * before the step is on disk before the checkpoint is. */
#ifndef SUNDOG_FORCES_PLUMED_MARKS_H
#define SUNDOG_FORCES_PLUMED_MARKS_H

#include "base/memory.h"
#include "base/words.h"
#include "options/options.h"

/* Must stay in place. */
typedef struct {
    arena pool;
    const char *path;
    const char *folder; /* the simulation's, resolved; the names are from there */
    word_list earlier, names;
} marks;

typedef struct {
    int64_t step, size;
    uint64_t checksum;
    const char *name;
} mark;

/* Of the marks that belong to a checkpoint. */
const char *marks_path(const char *checkpoint, arena *pool);

void marks_open(marks *m, const run_options *options);
void marks_close(marks *m);

/* PLUMED does not say which files it writes. They are those that come open between these two. */
void marks_look_before(marks *m);
void marks_look_after(marks *m);

/* Drops those after this step: all of them, for a step before the run's first. */
bool marks_forget(const marks *m, int64_t step, error *err);

/* The files are flushed, and synced to disk. */
bool marks_add(const marks *m, int64_t step, bool is_taken, error *err);

/* Returns false at the end, and for a line that a kill has cut short. */
bool marks_read(FILE *in, mark *one, arena *pool);

/* PLUMED writes a grid or a state anew each time, and keeps the one before as bck.last.NAME. */
bool file_is_rewritten(const char *path);
/* Whether such a file is as it was marked. */
bool mark_is_current(mark at, const char *path);

/* Whether any other still starts with what was marked. */
bool mark_fits(mark at, int file);

/* Trajectories and compressed files have no rows to cut between. */
bool file_is_table(int file);

#endif
