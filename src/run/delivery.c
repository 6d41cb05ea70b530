#include "run/delivery.h"

#include <stdlib.h>

bool backlog_is_in_the_way(const backlog *waiting, step_kind kind)
{
    return (kind & STEP_SNAPSHOT && waiting->has_snapshot) || waiting->records == RECORD_CAPACITY;
}

void backlog_add(backlog *waiting, int64_t step, step_kind kind)
{
    waiting->records += (kind & STEP_RECORD) != 0;
    if (kind & STEP_SNAPSHOT) {
        waiting->has_snapshot = true;
        waiting->snapshot_step = step;
    }
}

static void deliver_records(int records, const delivery *d, error *err)
{
    engine *e = d->e;
    const int64_t end = d->read->records_kept;
    for (int64_t next = end - records; next < end;) {
        energy_record batch[32];
        const int at = (int)(next % RECORD_CAPACITY);
        const int count = int_min(int_min((int)(end - next), RECORD_CAPACITY - at), LENGTH(batch));
        e->device->download(e->device, batch, e->s.records + at, (size_t)count * sizeof *batch);
        for (int i = 0; i < count && engine_check(e, err) && err->code == STATUS_OK; i++) {
            if (batch[i].step < d->spoilt) {
                outputs_add_record(d->out, d->plan, &batch[i], err);
            }
        }
        next += count;
    }
}

static bool deliver_snapshot(int64_t step, const delivery *d, error *err)
{
    snapshot taken = {0};
    outputs_await_room(d->e->ranks, d->out);
    const bool ok = snapshot_fetch(&taken, d->e, d->e->s.snapshot, err);
    if (ok && d->out) {
        outputs_add_frame(d->out, d->plan, step, &d->read->snapshot_box, taken);
    } else {
        free(taken.atoms);
    }
    return ok;
}

bool backlog_deliver(backlog *waiting, const delivery *d, error *err)
{
    const backlog due = *waiting;
    *waiting = (backlog){0};
    if (d->out) {
        deliver_records(due.records, d, err);
    }
    return !due.has_snapshot || due.snapshot_step >= d->spoilt ||
           deliver_snapshot(due.snapshot_step, d, err);
}
