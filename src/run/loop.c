#include "run/loop.h"

#include "base/clock.h"
#include "run/delivery.h"
#include "run/faults.h"
#include "run/refit.h"
#include "run/sampler.h"
#include "run/step.h"

#define NO_STEP INT64_MAX

/* As in mdrun, a run stops once this much of -maxh has gone. */
static const double usable_time = 0.99;

typedef struct {
    engine *e;
    replanner *replanner;
    schedule plan;
    const run_options *options;
    outputs *out;
    checkpointer *checkpoints; /* NULL in a replay or an evaluation */
    stop_source stop;
    loop_result *result;
    error *err;

    int64_t step; /* the next to be enqueued */
    int64_t reset_step;
    int64_t pause_step; /* a replay ends before it */
    /* When steps are repeated: the output before the first of these has been passed on already, and
     * the run had come as far as the second. */
    int64_t delivered, frontier;
    bool has_gone_back; /* so the step under way is no longer the next */
    bool has_new_plan;  /* that the engine has yet to follow */
    backlog waiting;
    run_state state; /* as last read */
    progress_line progress;
    sampler samples;
} loop;

/* What the ranks tell each other, each as a maximum. */
typedef struct {
    int64_t failed, stop, checkpoint_due, halted, lincs_warnings;
    int64_t half_time_gone, sample_due;
    int64_t minus_fault_step;
    int64_t needed[CAPACITY_KINDS];
} findings;

static double share_of_time_gone(const loop *l)
{
    const double limit = usable_time * l->options->max_seconds;
    return limit > 0 ? (clock_seconds() - l->options->started) / limit : 0;
}

static stop_cause find_stop_cause(loop *l)
{
    return l->stop.is_requested(l->stop.context) ? STOP_SIGNAL
           : share_of_time_gone(l) > 1           ? STOP_TIME_LIMIT
           : sampler_hears_pause(&l->samples)    ? STOP_PAUSE
                                                 : STOP_NONE;
}

static findings read_findings(loop *l)
{
    l->e->device->download(l->e->device, &l->state, l->e->s.state, sizeof l->state);
    if (engine_check(l->e, l->err) && l->out) {
        writer_check(l->out->writer, l->err);
    }
    const fault *first = &l->state.first_fault;
    findings found = {
        .failed = l->err->code != STATUS_OK,
        .stop = l->stop.is_requested ? find_stop_cause(l) : STOP_NONE,
        .checkpoint_due = l->out && l->checkpoints && checkpoints_are_due(l->checkpoints),
        .halted = l->state.search.halted,
        .lincs_warnings = l->state.lincs_warnings,
        .half_time_gone = share_of_time_gone(l) > 0.5,
        .sample_due = sampler_is_due(&l->samples),
        .minus_fault_step = first->kind == FAULT_NONE ? -NO_STEP : -first->step,
    };
    for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
        found.needed[kind] = l->state.search.needed[kind];
    }
    const double arrival = clock_seconds();
    ranks_max(l->e->ranks, (int64_t *)&found, sizeof found / sizeof(int64_t), l->err);
    l->e->meter.host_waiting += l->e->ranks->count > 1 ? clock_seconds() - arrival : 0;
    return found;
}

/* Collective. */
static bool look(loop *l, findings *found)
{
    *found = read_findings(l);
    return !found->failed || ranks_agree(l->e->ranks, l->err);
}

static void follow_intervals(loop *l)
{
    const bool is_careful = l->replanner->is_careful;
    l->plan.search_interval = is_careful ? 1 : l->e->plan->search_interval;
    l->plan.prune_interval = is_careful ? 1 : l->e->plan->prune_interval;
}

static bool follow_new_plan(loop *l)
{
    l->has_new_plan = false;
    l->result->replans++;
    return engine_follow_plan(l->e, l->err);
}

/* Collective. Has the steps since the last search judged, and takes them back if they must be
 * repeated. Only a run of dynamics has such steps; those of a replay were judged before. */
static bool judge_steps(loop *l, const findings *found)
{
    const int64_t searched = engine_searched_step(l->e);
    if (!l->checkpoints || l->step == searched) {
        return true;
    }
    const steps_done done = {&l->state, l->step, !l->e->has_stepped, found->halted,
                             found->minus_fault_step != -NO_STEP};
    verdict result;
    if (!replan_after_steps(l->replanner, &done, &result, l->err)) {
        return false;
    }
    follow_intervals(l);
    l->has_new_plan = result.is_revised;
    if (result.must_repeat || done.has_fault) {
        engine_roll_back(l->e);
    }
    if (result.must_repeat) {
        l->frontier = l->step > l->frontier ? l->step : l->frontier;
        l->result->repeated_steps += l->step - searched;
        l->step = searched;
        l->waiting = (backlog){0};
        l->has_gone_back = true;
    }
    if (done.has_searched || result.must_repeat) {
        l->plan.first_search = l->step;
    }
    return !(result.must_repeat && result.is_revised) || follow_new_plan(l);
}

/* Collective. Passes on the output that waits, unless a fault has spoilt it. A failure to write
 * stays in `err` until the next synchronisation tells the other ranks. */
static bool deliver(loop *l, const findings *found)
{
    const delivery d = {l->e, l->out, &l->plan, &l->state, l->delivered, -found->minus_fault_step};
    if (!backlog_deliver(&l->waiting, &d, l->err)) {
        return false;
    }
    l->delivered = l->step > l->delivered ? l->step : l->delivered;
    if (found->lincs_warnings > 0) {
        l->result->lincs_warnings = ranks_sum(l->e->ranks, l->state.lincs_warnings);
    }
    if (l->out && l->err->code == STATUS_OK) {
        warnings_note_turns(&l->out->warnings, outputs_log(l->out), l->step,
                            l->result->lincs_warnings);
    }
    if (d.spoilt <= l->plan.last) {
        return fault_report(l->e, l->out, &l->state.first_fault, d.spoilt, l->err);
    }
    timing_update(&l->result->timed, l->delivered);
    if (l->out) {
        progress_show(&l->progress, &l->result->timed, l->step > l->plan.last);
    }
    return true;
}

/* Collective. Waits for the device. No output leaves it before its steps have been judged. */
static bool synchronise(loop *l, findings *found)
{
    if (l->checkpoints && l->e->has_stepped) {
        engine_measure_motion(l->e);
    }
    return look(l, found) && judge_steps(l, found) && (l->has_gone_back || deliver(l, found));
}

/* It writes no .gro, which scripts take to mean that a run is complete. */
static void stop_early(loop *l, int64_t last, stop_cause cause)
{
    l->result->stopped = cause;
    l->plan.last = last;
    l->plan.final_structure = false;
    l->plan.final_checkpoint = true;
}

/* The first step's state is on disk already, and the outputs may be ahead of a repeated step. */
static bool may_checkpoint(const loop *l)
{
    return l->checkpoints && l->step > l->plan.first && l->step >= l->frontier;
}

/* Must come before the search grows any buffer, which would clear the kept atoms. */
static bool checkpoint_at_search(loop *l, const findings *found)
{
    if (may_checkpoint(l) && found->stop != STOP_NONE && l->step < l->plan.last) {
        stop_early(l, l->step, (stop_cause)found->stop);
    }
    const int64_t left = l->plan.last - l->step;
    if (may_checkpoint(l) && (found->sample_due || left == 0)) {
        sampler_take(&l->samples, l->step, left == 0, l->result->stopped);
    }
    const bool precedes_final = l->plan.final_checkpoint && left < l->plan.search_interval;
    if (precedes_final && left > 0 && l->options->reproducible &&
        !checkpoints_note_search(l->checkpoints, &l->state, l->err)) {
        return false;
    }
    return !may_checkpoint(l) || !(found->checkpoint_due || (precedes_final && left == 0)) ||
           checkpoints_write(l->checkpoints, &l->state, true, l->err);
}

static bool checkpoint_between_searches(loop *l)
{
    findings found;
    engine_keep_atoms(l->e);
    if (!synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    sampler_take(&l->samples, l->step, true, l->result->stopped);
    return checkpoints_write(l->checkpoints, &l->state, false, l->err);
}

/* Repeats a search that has been made until it fits, and is the plan's. */
static bool complete_search(loop *l, findings *found)
{
    for (bool again = true; again;) {
        const search_outcome outcome = {&l->state, l->step, found->halted, found->needed};
        if (l->has_new_plan ? !follow_new_plan(l)
                            : !refit_after_search(l->replanner, &outcome, &again, l->err)) {
            return false;
        }
        if (again) {
            engine_search(l->e);
            if (!look(l, found) || !deliver(l, found)) {
                return false;
            }
        }
    }
    follow_intervals(l);
    return true;
}

static bool search(loop *l)
{
    findings found;
    const bool keeps_atoms = l->checkpoints && l->e->atoms_placed;
    engine_search(l->e);
    if (!synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    l->result->searches++;
    if ((keeps_atoms && !checkpoint_at_search(l, &found)) || !complete_search(l, &found)) {
        return false;
    }
    if (found.half_time_gone && l->options->reset_halfway && l->reset_step > l->step &&
        l->step >= l->frontier) {
        l->reset_step = l->step;
    }
    return true;
}

static int count_plain_steps(const loop *l)
{
    int plain = 0;
    for (int64_t step = l->step + 1; plain < MOST_PLAIN_STEPS; step++, plain++) {
        if (step > l->plan.last || step == l->reset_step || step == l->pause_step ||
            schedule_kind(&l->plan, step) != 0) {
            break;
        }
    }
    return plain;
}

/* What the host does before a step: a search, a checkpoint, or making room for the step's output.
 */
static bool prepare_step(loop *l)
{
    const bool ends_with_checkpoint =
        l->step == l->plan.last && l->plan.final_checkpoint && may_checkpoint(l);
    if (schedule_searches(&l->plan, l->step)
            ? !search(l)
            : ends_with_checkpoint && !checkpoint_between_searches(l)) {
        return false;
    }
    const bool must_wait = backlog_is_in_the_way(&l->waiting, schedule_kind(&l->plan, l->step)) ||
                           l->step == l->reset_step;
    findings found;
    return l->has_gone_back || !must_wait || synchronise(l, &found);
}

static void enqueue_steps(loop *l)
{
    const step_kind kind = schedule_kind(&l->plan, l->step);
    const bool is_new = l->step >= l->frontier;
    const bool is_first = is_new && l->step == l->plan.first;
    if (is_first || (is_new && l->step == l->reset_step)) {
        meter_reset(&l->e->meter);
        l->result->timed = timing_start(l->step);
    }
    const int plain = l->samples.watcher && is_first ? 0 : count_plain_steps(l);
    engine_steps(l->e, kind, plain);
    if (is_first) {
        l->result->seconds_to_first_step = clock_seconds() - l->options->started;
        sampler_begin(&l->samples, l->step);
    }
    backlog_add(&l->waiting, l->step, kind);
    l->step += 1 + plain;
}

static bool run_steps(loop *l)
{
    for (;;) {
        const bool is_over = l->step > l->plan.last || l->step == l->pause_step;
        findings found;
        l->has_gone_back = false;
        if (is_over ? !synchronise(l, &found) : !prepare_step(l)) {
            return false;
        }
        if (l->has_gone_back) {
            continue;
        }
        if (is_over) {
            return true;
        }
        enqueue_steps(l);
    }
}

static int64_t choose_reset_step(const schedule *plan, const run_options *options)
{
    const int64_t steps = plan->last - plan->first;
    const int64_t after =
        options->reset_halfway && plan->last != ENDLESS ? steps / 2 : options->reset_step;
    return after > 0 && after <= steps ? plan->first + after : NO_STEP;
}

bool loop_run(replanner *r, checkpointer *c, schedule plan, stop_source stop, loop_result *result,
              error *err)
{
    *result = (loop_result){.timed = timing_start(plan.first)};
    const run_watcher *watcher = c->options->watcher;
    loop l = {.e = c->e,
              .replanner = r,
              .plan = plan,
              .options = c->options,
              .out = c->out,
              .checkpoints = c,
              .stop = stop,
              .result = result,
              .err = err,
              .step = plan.first,
              .reset_step = choose_reset_step(&plan, c->options),
              .pause_step = NO_STEP,
              .delivered = plan.first,
              .progress = progress_start(&plan, c->options),
              .samples = {.watcher = watcher, .e = c->e}};
    if (watcher && watcher->pause_step > plan.first && watcher->pause_step < plan.last) {
        stop_early(&l, watcher->pause_step, STOP_PAUSE);
    }
    if (!run_steps(&l)) {
        return false;
    }
    sampler_take(&l.samples, l.plan.last, true, result->stopped);
    result->steps = l.step - plan.first;
    return ranks_agree(c->e->ranks, err);
}

bool loop_replay(replanner *r, schedule plan, error *err)
{
    loop l = {.e = r->e,
              .replanner = r,
              .plan = plan,
              .options = &(run_options){0},
              .result = &(loop_result){0},
              .err = err,
              .step = plan.first_search,
              .reset_step = NO_STEP,
              .pause_step = plan.first};
    return run_steps(&l);
}

bool loop_evaluate(const evaluator *run, int64_t step, evaluation *found)
{
    engine *e = run->e;
    loop l = {e,
              run->replanner,
              {.first = step, .last = ENDLESS},
              run->options,
              run->out,
              .stop = run->stop,
              .result = run->result,
              .err = run->err,
              .step = step,
              .reset_step = NO_STEP};
    findings seen;
    if (!search(&l)) {
        return false;
    }
    engine_steps(e, STEP_STILL | STEP_PRUNE | STEP_VIRIAL | STEP_RECORD | STEP_SNAPSHOT, 0);
    if (!synchronise(&l, &seen)) {
        return false;
    }
    const int64_t newest = l.state.records_kept - 1;
    e->device->download(e->device, &found->record, e->s.records + newest % RECORD_CAPACITY,
                        sizeof found->record);
    if (run->out) {
        deliver_group_energies(e, run->out, newest);
    }
    int64_t strongest = (int64_t)l.state.strongest_force;
    ranks_max(e->ranks, &strongest, 1, NULL);
    found->strongest_force = (uint64_t)strongest;
    found->record.step = step;
    run->result->stopped = (stop_cause)seen.stop;
    timing_update(&run->result->timed, ++run->result->steps);
    engine_check(e, run->err);
    return ranks_agree(e->ranks, run->err);
}
