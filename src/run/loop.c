#include "run/loop.h"

#include "run/faults.h"
#include "run/step.h"

#include <stdlib.h>

enum { NO_STEP = -1 };

typedef struct {
    engine *e;
    schedule plan;
    const run_options *options;
    outputs *out;
    stop_source stop;
    loop_result *result;
    error *err;

    int64_t step; /* the next to be enqueued */
    int64_t reset_step;
    int64_t snapshot_step; /* of the snapshot on the device */
    int records_waiting;   /* on the device */
    run_state state;       /* as last read */
    progress_line progress;
} loop;

/* What the ranks tell each other, each as a maximum. */
typedef struct {
    int64_t failed, stop, halted;
    int64_t minus_fault_step;
    int64_t needed[CAPACITY_KINDS];
} findings;

static void download(const loop *l, void *to, const void *from, size_t bytes)
{
    l->e->device->download(l->e->device, to, from, bytes);
}

static findings read_findings(loop *l)
{
    download(l, &l->state, l->e->s.state, sizeof l->state);
    engine_check(l->e, l->err);
    const fault *first = &l->state.first_fault;
    findings found = {
        .failed = l->err->code != STATUS_OK,
        .stop = l->stop.is_requested(l->stop.context),
        .halted = l->state.search.halted,
        .minus_fault_step = first->kind == FAULT_NONE ? -INT64_MAX : -first->step,
    };
    for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
        found.needed[kind] = l->state.search.needed[kind];
    }
    ranks_max(l->e->ranks, (int64_t *)&found, sizeof found / sizeof(int64_t));
    return found;
}

/* These two pass on what was made before the step `spoilt`. */
static void deliver_records(loop *l, int64_t spoilt)
{
    int64_t next = l->state.records_kept - l->records_waiting;
    while (l->out && next < l->state.records_kept) {
        energy_record batch[32];
        const int at = (int)(next % RECORD_CAPACITY);
        const int count = int_min(
            int_min((int)(l->state.records_kept - next), RECORD_CAPACITY - at), LENGTH(batch));
        download(l, batch, l->e->s.records + at, (size_t)count * sizeof *batch);
        for (int i = 0; i < count && engine_check(l->e, l->err) && l->err->code == STATUS_OK; i++) {
            if (batch[i].step < spoilt) {
                outputs_add_record(l->out, &l->plan, &batch[i], l->err);
            }
        }
        next += count;
    }
    l->records_waiting = 0;
}

static void deliver_snapshot(loop *l, int64_t spoilt)
{
    if (l->snapshot_step != NO_STEP && l->snapshot_step < spoilt) {
        const int slots = l->e->s.home_slots;
        snapshot_atom *atoms = memory_alloc((size_t)slots, sizeof *atoms);
        download(l, atoms, l->e->s.snapshot, (size_t)slots * sizeof *atoms);
        const snapshot taken = {
            .step = l->snapshot_step,
            .is_final = l->snapshot_step == l->plan.last && l->plan.final_structure,
            .box = l->state.snapshot_box,
            .atoms = ranks_gather(l->e->ranks, atoms, slots, sizeof *atoms),
            .count = (size_t)slots * (size_t)l->e->ranks->count,
        };
        if (l->out && l->err->code == STATUS_OK) {
            trajectory_post(l->out->frames, taken, l->err);
        } else {
            free(taken.atoms);
        }
    }
    l->snapshot_step = NO_STEP;
}

/* Collective. Waits for the device, and passes on its output unless a fault has spoilt it. A
 * failure to write stays in `err` until the next call tells the other ranks. */
static bool synchronise(loop *l, findings *found)
{
    *found = read_findings(l);
    if (found->failed) {
        return ranks_agree(l->e->ranks, l->err);
    }
    const int64_t spoilt = -found->minus_fault_step;
    deliver_records(l, spoilt);
    deliver_snapshot(l, spoilt);
    if (spoilt != INT64_MAX) {
        if (l->state.first_fault.kind != FAULT_NONE && l->state.first_fault.step == spoilt) {
            fault_report(&l->state.first_fault, l->err);
        }
        return ranks_agree(l->e->ranks, l->err);
    }
    timing_update(&l->result->timed, l->step);
    if (l->out && l->options->verbose) {
        progress_show(&l->progress, &l->plan, &l->result->timed, l->step > l->plan.last);
    }
    return true;
}

/* The run ends with the step that this search is for. It writes no .gro, which scripts take to mean
 * that a run is complete. */
static void stop_early(loop *l)
{
    l->result->stopped = true;
    l->plan.last = l->step;
    l->plan.final_structure = false;
}

static bool search(loop *l)
{
    findings found;
    do {
        engine_search(l->e);
        if (!synchronise(l, &found) || (found.halted && !engine_grow(l->e, found.needed, l->err))) {
            return false;
        }
    } while (found.halted);
    l->result->searches++;
    if (found.stop && l->step < l->plan.last) {
        stop_early(l);
    }
    return fault_check_search(l->e, &l->state, l->step, l->err);
}

static int count_plain_steps(const loop *l)
{
    int plain = 0;
    for (int64_t step = l->step + 1; plain < MOST_PLAIN_STEPS; step++, plain++) {
        if (step > l->plan.last || step == l->reset_step || schedule_kind(&l->plan, step) != 0) {
            break;
        }
    }
    return plain;
}

static bool advance(loop *l)
{
    if (schedule_searches(&l->plan, l->step) && !search(l)) {
        return false;
    }
    const step_kind kind = schedule_kind(&l->plan, l->step);
    findings found;
    if (((kind & STEP_SNAPSHOT && l->snapshot_step != NO_STEP) ||
         l->records_waiting == RECORD_CAPACITY || l->step == l->reset_step) &&
        !synchronise(l, &found)) {
        return false;
    }
    if (l->step == l->reset_step || l->step == l->plan.first) {
        l->result->timed = timing_start(l->step);
    }
    const int plain = count_plain_steps(l);
    engine_steps(l->e, kind, plain);
    l->snapshot_step = kind & STEP_SNAPSHOT ? l->step : l->snapshot_step;
    l->records_waiting += (kind & STEP_RECORD) != 0;
    l->step += 1 + plain;
    return true;
}

static int64_t choose_reset_step(const schedule *plan, const run_options *options)
{
    const int64_t after = options->reset_halfway && plan->settings->steps > 0
                              ? plan->settings->steps / 2
                              : options->reset_step;
    return after > 0 && after <= plan->last - plan->first ? plan->first + after : NO_STEP;
}

bool loop_run(engine *e, schedule plan, const run_options *options, outputs *out, stop_source stop,
              loop_result *result, error *err)
{
    *result = (loop_result){.timed = timing_start(plan.first)};
    loop l = {.e = e,
              .plan = plan,
              .options = options,
              .out = out,
              .stop = stop,
              .result = result,
              .err = err,
              .step = plan.first,
              .reset_step = choose_reset_step(&plan, options),
              .snapshot_step = NO_STEP};
    while (l.step <= l.plan.last) {
        if (!advance(&l)) {
            return false;
        }
    }
    findings found;
    if (!synchronise(&l, &found)) {
        return false;
    }
    result->steps = l.step - plan.first;
    result->lincs_warnings = ranks_sum(e->ranks, l.state.lincs_warnings);
    return ranks_agree(e->ranks, err);
}
