/* sundog report: one page about a run, from its outputs. */
#ifndef SUNDOG_REPORT_REPORT_H
#define SUNDOG_REPORT_REPORT_H

#include "base/error.h"
#include "base/memory.h"

/* Returns the page's path, in the pool, or NULL after a failure, which leaves an earlier page as it
 * was. An earlier report is replaced, and any other file of that name is backed up. */
const char *report_make(const char *name, arena *pool, error *err);

#endif
