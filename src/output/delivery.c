#include "output/delivery.h"

#include <stdlib.h>

bool backlog_is_in_the_way(const backlog *waiting, step_kind kind)
{
    return (kind & STEP_SNAPSHOT && waiting->has_snapshot) || waiting->records == RECORD_CAPACITY;
}

bool rows_are_in_the_way(const engine *e, int64_t steps)
{
    bool is_full = false;
    for (int i = 0; i < e->declared.rows_count; i++) {
        is_full |= steps > (int64_t)ROW_CAPACITY * e->declared.rows[i].kept.interval;
    }
    return is_full;
}

void rows_fetch(engine *e, int64_t first, int64_t end)
{
    for (int i = 0; i < e->declared.rows_count; i++) {
        const declared_rows *rows = &e->declared.rows[i];
        const int64_t interval = rows->kept.interval;
        const int64_t width = rows->kept.width;
        for (int64_t step = first + (interval - first % interval) % interval; step < end;) {
            double *to = row_at(rows->fetched, step);
            const int64_t room = ROW_CAPACITY - (to - rows->fetched.values) / width;
            const int64_t due = (end - 1 - step) / interval + 1;
            const int64_t count = due < room ? due : room;
            e->device->download(e->device, to, row_at(rows->kept, step),
                                (size_t)(count * width) * sizeof *to);
            step += count * interval;
        }
    }
}

void backlog_add(backlog *waiting, int64_t step, step_kind kind)
{
    waiting->records += (kind & STEP_RECORD) != 0;
    if (kind & STEP_SNAPSHOT) {
        waiting->has_snapshot = true;
        waiting->snapshot_step = step;
    }
}

static bool is_wanted(const delivery *d, int64_t step)
{
    return step >= d->first && step < d->end;
}

/* The steps from *next to before `end`, which have no records. */
static void deliver_bare_steps(const delivery *d, int64_t *next, int64_t end)
{
    for (; d->out->has_module_files && *next < end; ++*next) {
        outputs_add_step(d->out,
                         &(step_output){*next, settings_time(d->steps->settings, *next), NULL});
    }
}

static void deliver_steps(int count, const delivery *d, error *err)
{
    arena pool = {0};
    const energy_record *records = energy_records_fetch(d->e, d->read->records_kept, count, &pool);
    rows_fetch(d->e, d->first, d->end);
    engine_check(d->e, err);
    int64_t next = d->first;
    for (const energy_record *r = records; r < records + count && err->code == STATUS_OK; r++) {
        if (is_wanted(d, r->step) && outputs_add_record(d->out, d->steps, r, err)) {
            deliver_bare_steps(d, &next, r->step);
            outputs_add_step(
                d->out, &(step_output){r->step, settings_time(d->steps->settings, r->step), r});
            next = r->step + 1;
        }
    }
    if (err->code == STATUS_OK) {
        deliver_bare_steps(d, &next, d->end);
        outputs_flush_steps(d->out, err);
    }
    arena_free(&pool);
}

bool deliver_frame(engine *e, outputs *out, frame_request request, const periodic_box *box,
                   error *err)
{
    snapshot taken = {0};
    outputs_await_room(e->ranks, out);
    const bool ok = snapshot_fetch(&taken, e, err);
    if (ok && out) {
        outputs_add_frame(out, request, box, taken);
    } else {
        memory_free(taken.atoms);
    }
    return ok;
}

static bool deliver_snapshot(int64_t step, const delivery *d, error *err)
{
    const run_settings *s = d->steps->settings;
    const bool is_final = step == d->steps->last && d->steps->final_structure;
    const frame_request request = {step, settings_time(s, step),
                                   frame_parts_due(s, step) | (is_final ? FRAME_FINAL : 0U),
                                   d->read->snapshot_lambda_state};
    return !request.parts || deliver_frame(d->e, d->out, request, &d->read->snapshot_box, err);
}

bool backlog_deliver(backlog *waiting, const delivery *d, error *err)
{
    const backlog due = *waiting;
    *waiting = (backlog){0};
    if (d->out) {
        deliver_steps(due.records, d, err);
    }
    return !due.has_snapshot || !is_wanted(d, due.snapshot_step) ||
           deliver_snapshot(due.snapshot_step, d, err);
}
