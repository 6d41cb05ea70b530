/* The files that grow during a run: opened afresh, or cut back to a checkpoint. */
#ifndef SUNDOG_RUN_FILE_SET_H
#define SUNDOG_RUN_FILE_SET_H

#include "run/energies.h"
#include "run/resume.h"

/* In the order in which a checkpoint lists them. */
enum { FILE_LOG, FILE_EDR, FILE_TRR, FILE_XTC, FILE_KINDS };

/* Opens the files that the input needs or the checkpoint lists; the others stay closed. A refusal
 * changes no file. The caller closes them, even after a failure. */
bool file_set_open(output_file files[FILE_KINDS], const run_options *options,
                   const resumption *from, const energy_table *energies, error *err);

#endif
