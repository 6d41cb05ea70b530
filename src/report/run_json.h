/* The file of mdrun -json, which has more figures than the log, and more digits. */
#ifndef SUNDOG_REPORT_RUN_JSON_H
#define SUNDOG_REPORT_RUN_JSON_H

#include "report/log_summary.h"

/* Refines the log's last part, and returns whether it did. The file may be left from another part
 * or be another program's, which is no error. */
bool run_json_refine(log_summary *log, const char *path, error *err);

#endif
