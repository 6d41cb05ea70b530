/* Seconds by the name of the stage. */
#ifndef SUNDOG_REPORT_STAGE_TIMES_H
#define SUNDOG_REPORT_STAGE_TIMES_H

#include "formats/ledger.h"

enum { MOST_STAGE_TIMES = 40 };

/* Starts as {0}. */
typedef struct {
    int count;
    ledger_stage stages[MOST_STAGE_TIMES];
    double waiting; /* Sundog's "only waiting", which lies within the stages */
} stage_times;

/* Adds to the stage of that name. The last place is for all that find no other. */
void stage_times_add(stage_times *times, const char *name, double seconds);

#endif
