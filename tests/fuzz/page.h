/* For the targets of the files that sundog report reads, which go on to make the page. */
#ifndef SUNDOG_TESTS_FUZZ_PAGE_H
#define SUNDOG_TESTS_FUZZ_PAGE_H

#include "report/page.h"
#include "target.h"

/* A run without energies, and with the log that these bytes hold, or a short one for NULL. */
page_content *fuzz_start_page(const uint8_t *log, size_t size, arena *pool, error *err);

/* Aborts if the page is large, or has a coordinate that is no number. */
void fuzz_write_page(const page_content *run);

#endif
