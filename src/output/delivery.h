/* Brings the energy records and the snapshot that steps have left on the device to the outputs. */
#ifndef SUNDOG_OUTPUT_DELIVERY_H
#define SUNDOG_OUTPUT_DELIVERY_H

#include "output/outputs.h"

/* What waits on the device. Starts as {0}. */
typedef struct {
    int records;
    bool has_snapshot;
    int64_t snapshot_step;
} backlog;

/* Whether a step of this kind would overwrite something. */
bool backlog_is_in_the_way(const backlog *waiting, step_kind kind);
/* Whether the modules' rows of so many steps would not fit in their rings. */
bool rows_are_in_the_way(const engine *e, int64_t steps);
/* Brings those of the steps from `first` to before `end` to the host. */
void rows_fetch(engine *e, int64_t first, int64_t end);
void backlog_add(backlog *waiting, int64_t step, step_kind kind);

typedef struct {
    engine *e;
    outputs *out; /* NULL on all ranks but the first */
    const schedule *steps;
    const run_state *read; /* fresh from the device */
    int64_t first, end;    /* only the output from the first step to before the second is wanted */
} delivery;

/* Collective. Empties the backlog. A failure to write may stay in `err` on the first rank, with
 * true returned, until the ranks next compare notes. */
bool backlog_deliver(backlog *waiting, const delivery *d, error *err);

/* Collective. Posts the snapshot that is on the device. */
bool deliver_frame(engine *e, outputs *out, frame_request request, const periodic_box *box,
                   error *err);

#endif
