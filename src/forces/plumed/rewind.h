/* Brings PLUMED's tables back to a checkpoint, before PLUMED reads them. */
#ifndef SUNDOG_FORCES_PLUMED_REWIND_H
#define SUNDOG_FORCES_PLUMED_REWIND_H

#include "forces/plumed/marks.h"

/* What is cut off is kept, in files of its own. `reads_saved_state` says that PLUMED will start
 * from a grid or a state, and not from its hills. `is_taken` tells whether the tables have this
 * step. */
bool tables_rewind(const marks *m, const run_options *options, int64_t step, bool reads_saved_state,
                   bool *is_taken, error *err);

#endif
