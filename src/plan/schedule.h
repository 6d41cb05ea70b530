/* What happens in which step. Every interval is independent of the others. */
#ifndef SUNDOG_PLAN_SCHEDULE_H
#define SUNDOG_PLAN_SCHEDULE_H

#include "model/settings.h"
#include "model/step_kind.h"

typedef struct {
    const run_settings *settings;
    int64_t first, last;
    int64_t first_search; /* before `first` if the steps since then were replayed */
    int search_interval, prune_interval;
    bool final_structure;  /* the last step writes a .gro */
    bool final_checkpoint; /* and follows a checkpoint */
} schedule;

/* The last step of a run without an end. */
#define ENDLESS (INT64_MAX - 1)

static inline bool step_is_due(int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

enum { FRAME_X = 1, FRAME_V = 2, FRAME_F = 4, FRAME_COMPRESSED = 8, FRAME_FINAL = 16 };

/* What the input's intervals ask for in this step. */
unsigned frame_parts_due(const run_settings *settings, int64_t step);

bool schedule_searches(const schedule *steps, int64_t step);
bool schedule_writes_energies(const schedule *steps, int64_t step);
bool schedule_writes_log(const schedule *steps, int64_t step);
/* Without what the modules add. */
step_kind schedule_kind(const schedule *steps, int64_t step);

#endif
