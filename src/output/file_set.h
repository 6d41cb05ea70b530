/* The files that grow during a run: opened afresh, or cut back to a checkpoint. */
#ifndef SUNDOG_OUTPUT_FILE_SET_H
#define SUNDOG_OUTPUT_FILE_SET_H

#include "output/energies.h"

/* In the order of FILE_LOG and the rest. */
extern const file_type core_file_types[CORE_FILES];

/* `files` has a place for each of the options' files. Opens those that the input needs, or that the
 * checkpoint to append to lists unless it is NULL; the others stay closed. A refusal changes no
 * file. The caller closes them, even after a failure. */
bool file_set_open(output_file *files, const run_options *options, const checkpoint *appended,
                   const energy_table *energies, error *err);

#endif
