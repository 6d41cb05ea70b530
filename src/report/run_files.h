/* Finds a run's outputs from what the user calls it. */
#ifndef SUNDOG_REPORT_RUN_FILES_H
#define SUNDOG_REPORT_RUN_FILES_H

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    const char *stem;          /* as -deffnm had it */
    int count;                 /* above 1 after -noappend, and 0 for an elastic set */
    const char **logs, **edrs; /* in the run's order; an energy file may be missing */
    const char *ledger;        /* which may be missing too */
    const char *json;          /* NULL if there is none */
} run_files;

/* `name` is the stem, one of the run's files, or a folder with the default names. A set
 * is found by its ledger, if no run has that name. */
bool run_files_find(const char *name, arena *pool, run_files *files, error *err);

#endif
