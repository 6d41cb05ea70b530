#include "report/stage_times.h"

#include <string.h>

void stage_times_add(stage_times *times, const char *name, double seconds)
{
    if (!(seconds > 0)) {
        return;
    }
    int at = 0;
    while (at < times->count && at < MOST_STAGE_TIMES - 1 &&
           strcmp(times->stages[at].name.text, name) != 0) {
        at++;
    }
    ledger_stage *stage = &times->stages[at];
    snprintf(stage->name.text, sizeof stage->name.text, "%s",
             at < MOST_STAGE_TIMES - 1 ? name : "others");
    stage->seconds += seconds;
    times->count = int_max(times->count, at + 1);
}
