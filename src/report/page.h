/* The page: HTML with inline CSS and SVG, and no script. Write errors stay in the stream. */
#ifndef SUNDOG_REPORT_PAGE_H
#define SUNDOG_REPORT_PAGE_H

#include "report/curves.h"
#include "report/run_files.h"
#include "report/usage.h"

typedef struct {
    run_files files;
    digest log;
    curves energies;
    usage used;
    bool uses_json;
    bool has_failed; /* by its log, or by its ledger if the log only ends */
} page_content;

/* `content` is a page_content with at least one part in its log. */
void page_write(FILE *out, const void *content);

/* Whether these bytes start as page_write's do. */
bool page_is_ours(const uint8_t *data, size_t size);

#endif
