/* All that has been read about a run, from which the page and its sections are written. */
#ifndef SUNDOG_REPORT_PAGE_CONTENT_H
#define SUNDOG_REPORT_PAGE_CONTENT_H

#include "report/curves.h"
#include "report/run_files.h"
#include "report/usage.h"

typedef struct {
    run_files files;
    log_summary log;
    curves energies;
    usage used;
    const ledger_segment *of_set; /* its last segment. A set has no log or energies. */
    bool uses_json;
    bool has_failed; /* by its log, or by its ledger if the log only ends */
} page_content;

#endif
