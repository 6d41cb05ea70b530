/* How long PLUMED's tables were at each checkpoint, so that a resumed run can drop the rows and
 * hills that came later. PLUMED saves its state at the end of the step that a checkpoint precedes,
 * so the marks cannot be in the checkpoint. They are in a file beside it, a line for each table:
 *
 *     STEP BYTES CHECKSUM NAME */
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
    bool keeps_ends;    /* that are cut off, in files of their own */
    word_list earlier, names;
} marks;

void marks_open(marks *m, const run_options *options);
void marks_close(marks *m);

/* PLUMED does not say which files it writes. They are those that come open between these two. */
void marks_look_before(marks *m);
void marks_look_after(marks *m);

/* For a run that starts afresh. */
bool marks_forget(const marks *m, error *err);

/* Once PLUMED has done the step, and flushed its files. They are synced to disk. */
bool marks_add(const marks *m, int64_t step, error *err);

/* Before PLUMED starts. Cuts the tables back to that step's marks, and says whether there are any.
 * A file that has been replaced since is left alone. */
bool marks_go_back(const marks *m, int64_t step, bool *is_marked, error *err);

#endif
