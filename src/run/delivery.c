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

void deliver_group_energies(engine *e, outputs *out, int64_t record)
{
    const size_t count = (size_t)(e->s.sum_count - e->s.sum_group_energies);
    if (count > 0) {
        e->device->download(e->device, out->energies.group_energies,
                            e->s.group_records + (size_t)(record % RECORD_CAPACITY) * count,
                            count * sizeof(double));
    }
}

static bool is_wanted(const delivery *d, int64_t step)
{
    return step >= d->first && step < d->spoilt;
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
        for (int i = 0; i < count; i++) {
            deliver_group_energies(e, d->out, next + i);
            if (engine_check(e, err) && err->code == STATUS_OK && is_wanted(d, batch[i].step)) {
                outputs_add_record(d->out, d->plan, &batch[i], err);
            }
        }
        next += count;
    }
}

bool deliver_frame(engine *e, outputs *out, frame_request request, const periodic_box *box,
                   error *err)
{
    snapshot taken = {0};
    outputs_await_room(e->ranks, out);
    const bool ok = snapshot_fetch(&taken, e, e->s.snapshot, err);
    if (ok && out) {
        outputs_add_frame(out, request, box, taken);
    } else {
        free(taken.atoms);
    }
    return ok;
}

static bool deliver_snapshot(int64_t step, const delivery *d, error *err)
{
    const run_settings *s = d->plan->settings;
    const bool is_final = step == d->plan->last && d->plan->final_structure;
    const frame_request request = {step, settings_time(s, step),
                                   frame_parts_due(s, step) | (is_final ? FRAME_FINAL : 0U)};
    return deliver_frame(d->e, d->out, request, &d->read->snapshot_box, err);
}

bool backlog_deliver(backlog *waiting, const delivery *d, error *err)
{
    const backlog due = *waiting;
    *waiting = (backlog){0};
    if (d->out) {
        deliver_records(due.records, d, err);
    }
    return !due.has_snapshot || !is_wanted(d, due.snapshot_step) ||
           deliver_snapshot(due.snapshot_step, d, err);
}
