#include "loop/loop.h"

#include "base/clock.h"
#include "ensemble/replex.h"
#include "loop/regrow.h"
#include "loop/step.h"
#include "output/faults.h"
#include "search/search.h"

#include <inttypes.h>

#define NO_STEP INT64_MAX

/* What the ranks tell each other, each as a maximum. */
typedef struct {
    int64_t failed, stop, checkpoint_due, halted, lincs_warnings;
    int64_t half_time_gone, sample_due;
    int64_t minus_fault_step;
    int64_t needed[CAPACITY_KINDS];
} findings;

static stop_cause find_stop_cause(loop *l)
{
    const sundog_callbacks *caller = &l->options->callbacks;
    return caller->should_stop && caller->should_stop(caller->context) ? STOP_SIGNAL
           : options_share_of_time_gone(l->options) > 1                ? STOP_TIME_LIMIT
           : sampler_hears_pause(&l->samples)                          ? STOP_PAUSE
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
        .stop = find_stop_cause(l),
        .checkpoint_due = l->out && l->checkpoints && checkpoints_are_due(l->checkpoints),
        .halted = l->state.search.halted,
        .lincs_warnings = l->state.lincs_warnings,
        .half_time_gone = options_share_of_time_gone(l->options) > 0.5,
        .sample_due = sampler_is_due(&l->samples),
        .minus_fault_step = first->kind == FAULT_NONE ? -NO_STEP : -first->step,
    };
    for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
        found.needed[kind] = l->state.search.needed[kind];
    }
    const double arrival = clock_seconds();
    ranks_max(l->e->ranks, (int64_t *)&found, sizeof found / sizeof(int64_t), l->err);
    l->heard_stop = (stop_cause)found.stop;
    l->e->timers.host_waiting += l->e->ranks->count > 1 ? clock_seconds() - arrival : 0;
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
    l->steps.search_interval = is_careful ? 1 : l->e->plan->search_interval;
    l->steps.prune_interval = is_careful ? 1 : l->e->plan->prune_interval;
}

static bool follow_new_plan(loop *l)
{
    l->has_new_plan = false;
    l->result.replans++;
    return engine_follow_plan(l->e, l->err);
}

/* Collective. Has the steps since the last search judged, and takes them back if they must be
 * repeated. Only a run of dynamics has such steps; those of a replay were judged before. */
static bool judge_steps(loop *l, const findings *found)
{
    const int64_t searched = engine_searched_step(l->e);
    if (!l->judges || l->step == searched) {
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
        search_roll_back(l->e);
    }
    if (result.must_repeat) {
        l->frontier = l->step > l->frontier ? l->step : l->frontier;
        l->result.repeated_steps += l->step - searched;
        l->step = searched;
        l->waiting = (backlog){0};
        l->has_gone_back = true;
        l->defers_checkpoint = false;
    }
    if (done.has_searched || result.must_repeat) {
        l->steps.first_search = l->step;
    }
    return !(result.must_repeat && result.is_revised) || follow_new_plan(l);
}

static void tell_progress(const loop *l)
{
    const sundog_callbacks *caller = &l->options->callbacks;
    const timing *timed = &l->result.timed;
    if (l->out && l->checkpoints && caller->progress && timed->steps > 0) {
        const sundog_progress progress = {l->steps.first,
                                          l->asked_last == ENDLESS ? -1 : l->asked_last,
                                          l->delivered - 1,
                                          timed->seconds / (double)timed->steps,
                                          timing_ns_per_day(timed, l->steps.settings->dt),
                                          loop_is_over(l)};
        caller->progress(caller->context, &progress);
    }
}

/* Collective. Passes on the output that waits, unless a fault has spoilt it. A failure to write
 * stays in `err` until the next synchronisation tells the other ranks. */
static bool deliver(loop *l, const findings *found)
{
    const int64_t spoilt = -found->minus_fault_step;
    const delivery d = {l->e,      l->out,       &l->steps,
                        &l->state, l->delivered, spoilt < l->step ? spoilt : l->step};
    if (!backlog_deliver(&l->waiting, &d, l->err)) {
        return false;
    }
    l->delivered = l->step > l->delivered ? l->step : l->delivered;
    if (found->lincs_warnings > 0) {
        l->result.lincs_warnings = ranks_sum(l->e->ranks, l->state.lincs_warnings);
    }
    if (l->out && l->err->code == STATUS_OK) {
        warnings_note_turns(&l->out->warnings, outputs_log(l->out), l->step,
                            l->result.lincs_warnings);
    }
    if (spoilt <= l->steps.last || (spoilt != NO_STEP && !l->e->plan->is_dynamics)) {
        return fault_report(l->e, l->out, &l->state.first_fault, spoilt, l->err);
    }
    timing_update(&l->result.timed, l->delivered);
    tell_progress(l);
    return true;
}

/* Collective. Waits for the device. No output leaves it before its steps have been judged. */
static bool synchronise(loop *l, findings *found)
{
    if (l->judges && l->e->has_stepped) {
        search_measure_motion(l->e);
    }
    return look(l, found) && judge_steps(l, found) && (l->has_gone_back || deliver(l, found));
}

/* It writes no .gro, which scripts take to mean that a run is complete. */
static void stop_early(loop *l, int64_t last, stop_cause cause)
{
    l->result.stopped = cause;
    l->steps.last = last;
    l->steps.final_structure = false;
    l->steps.final_checkpoint = true;
}

/* The first step's state is on disk already, and the outputs may be ahead of a repeated step. */
static bool may_checkpoint(const loop *l)
{
    return l->checkpoints && l->step > l->steps.first && l->step >= l->frontier;
}

/* A run that PLUMED has stopped ends at a step of its own. */
static bool keeps_in_step(const loop *l)
{
    return l->options->replica && l->checkpoints && l->result.stopped != STOP_PLUMED;
}

static bool write_checkpoint(loop *l, bool at_search)
{
    const module *host = l->stepper->on_host;
    const bool is_common = keeps_in_step(l);
    l->agreed_checkpoint = -1;
    return (!is_common || meeting_await_checkpoints(l->checkpoints, l->err)) &&
           (!host || host->type->on_host->before_checkpoint(host->self, l->e, l->step, l->err)) &&
           checkpoints_write(l->checkpoints, &l->state, at_search, l->err) &&
           (!is_common || l->step < l->steps.last ||
            meeting_await_checkpoints(l->checkpoints, l->err));
}

/* Must come before the search grows any buffer, which would clear the kept atoms. */
static bool checkpoint_at_search(loop *l, const findings *found)
{
    const bool is_alone = !l->options->replica;
    const bool is_due = is_alone ? found->checkpoint_due : l->step == l->agreed_checkpoint;
    if (is_alone && may_checkpoint(l) && found->stop != STOP_NONE && l->step < l->steps.last) {
        stop_early(l, l->step, (stop_cause)found->stop);
    }
    const int64_t left = l->steps.last - l->step;
    if (may_checkpoint(l) && (found->sample_due || left == 0)) {
        sampler_take(&l->samples, l->step, left == 0, l->result.stopped);
    }
    const bool precedes_final = l->steps.final_checkpoint && left < l->steps.search_interval;
    const bool precedes_pause = l->pause_step - l->step < l->steps.search_interval;
    const bool precedes_meeting =
        !is_alone && MEETING_INTERVAL - l->step % MEETING_INTERVAL < l->steps.search_interval;
    if (((precedes_final && left > 0) || precedes_pause || precedes_meeting) &&
        l->options->reproducible && !checkpoints_note_search(l->checkpoints, &l->state, l->err)) {
        return false;
    }
    return !may_checkpoint(l) || !(is_due || (precedes_final && left == 0)) ||
           write_checkpoint(l, true);
}

/* For a search that was made for an evaluation, or from a state that the caller has set. */
static bool checkpoint_after_search(loop *l)
{
    findings found;
    l->defers_checkpoint = false;
    search_pack(l->e);
    return look(l, &found) && checkpoint_at_search(l, &found);
}

static bool checkpoint_between_searches(loop *l)
{
    findings found;
    search_pack(l->e);
    if (!synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    sampler_take(&l->samples, l->step, l->step == l->steps.last, l->result.stopped);
    return write_checkpoint(l, false);
}

/* Repeats a search that has been made until it fits, and is the plan's. */
static bool complete_search(loop *l, findings *found)
{
    for (bool again = true; again;) {
        const search_outcome outcome = {&l->state, l->step, found->halted, found->needed};
        if (l->has_new_plan ? !follow_new_plan(l)
                            : !regrow_after_search(l->replanner, &outcome, &again, l->err)) {
            return false;
        }
        if (again) {
            stepper_search(l->stepper);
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
    const bool keeps_atoms = l->checkpoints && l->e->atoms_placed && !l->defers_checkpoint;
    stepper_search(l->stepper);
    if (!synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    l->result.searches++;
    if ((keeps_atoms && !checkpoint_at_search(l, &found)) || !complete_search(l, &found)) {
        return false;
    }
    if (found.half_time_gone && l->options->reset_halfway && l->reset_step > l->step &&
        l->step >= l->frontier) {
        l->reset_step = l->step;
    }
    return true;
}

static bool is_meeting(const loop *l, int64_t step)
{
    return keeps_in_step(l) && meeting_falls_on(&l->pace, step) && step > l->last_meeting &&
           step < l->steps.last;
}

static bool meet_replicas(loop *l)
{
    const stop_cause own = find_stop_cause(l);
    meeting_news news = {own > l->heard_stop ? own : l->heard_stop,
                         checkpoints_are_due(l->checkpoints),
                         l->options->reproducible && !schedule_searches(&l->steps, l->step)};
    if (!meeting_share_news(l->checkpoints, &l->pace, &news, l->err)) {
        return false;
    }
    l->last_meeting = l->step;
    const bool waits = news.is_untimely && l->postponements < MOST_POSTPONEMENTS;
    l->postponements = news.checkpoint_due && waits ? l->postponements + 1 : 0;
    l->agreed_checkpoint = news.checkpoint_due && !waits ? l->step : -1;
    if (news.stop != STOP_NONE) {
        stop_early(l, l->step, news.stop);
    }
    return true;
}

static int count_plain_steps(const loop *l)
{
    int plain = 0;
    for (int64_t step = l->step + 1; plain < MOST_PLAIN_STEPS; step++, plain++) {
        if (step > l->steps.last || step == l->reset_step || step == l->pause_step ||
            is_meeting(l, step) || stepper_kind(l->stepper, &l->steps, step) != 0) {
            break;
        }
    }
    return plain;
}

/* An evaluation may have made this step's search already. */
static bool awaits_search(const loop *l)
{
    return !l->e->plan->is_dynamics ||
           (schedule_searches(&l->steps, l->step) && (l->e->has_stepped || !l->e->atoms_placed));
}

/* As in mdrun, the last step has none. A run that resumes from there makes up for it. */
static bool exchanges_in(const loop *l, int64_t step)
{
    return l->exchanger && replex_is_due(l->exchanger, step) && step > l->last_exchange &&
           step < l->steps.last;
}

/* What the host does before a step: a search, a checkpoint, or making room for the step's output.
 */
static bool prepare_step(loop *l)
{
    if (is_meeting(l, l->step) && !meet_replicas(l)) {
        return false;
    }
    l->steps.first_search = exchanges_in(l, l->step) ? l->step : l->steps.first_search;
    const bool ends_with_checkpoint = l->step == l->steps.last && l->steps.final_checkpoint;
    const bool takes_checkpoint = (ends_with_checkpoint || l->step == l->agreed_checkpoint) &&
                                  may_checkpoint(l) && !l->defers_checkpoint;
    if (awaits_search(l) ? !search(l) : takes_checkpoint && !checkpoint_between_searches(l)) {
        return false;
    }
    if (l->defers_checkpoint && !checkpoint_after_search(l)) {
        return false;
    }
    const bool must_wait =
        backlog_is_in_the_way(&l->waiting, stepper_kind(l->stepper, &l->steps, l->step)) ||
        rows_are_in_the_way(l->e, l->step + 1 + MOST_PLAIN_STEPS - l->delivered) ||
        l->step == l->reset_step;
    findings found;
    return l->has_gone_back || !must_wait || synchronise(l, &found);
}

/* The step under way has changed the modules' states, so the checkpoint is of the next. */
static void stop_for_host(loop *l)
{
    if (!l->e->plan->is_dynamics) {
        l->result.stopped = STOP_PLUMED;
    } else if (l->step < l->steps.last) {
        stop_early(l, l->step + 1, STOP_PLUMED);
        l->steps.final_structure = l->options->write_gro;
    }
}

/* With a module on the host, `plain` must be 0. */
static bool enqueue(loop *l, step_kind kind, int plain)
{
    if (!l->stepper->on_host) {
        stepper_enqueue(l->stepper, kind, plain);
        return true;
    }
    hosted_step step = {l->step, kind, .is_last = l->step == l->steps.last,
                        .follows_checkpoint = l->checkpoints && l->checkpoints->count > 0 &&
                                              l->checkpoints->latest.state.step == l->step};
    if (!stepper_enqueue_hosted(l->stepper, &step, l->err)) {
        return false;
    }
    if (step.warning && l->out) {
        warnings_tell(&l->out->warnings, outputs_log(l->out), step.warning);
    }
    if (step.asks_to_stop) {
        stop_for_host(l);
    }
    l->has_void_step = step.is_void;
    return true;
}

static bool take_void_step_back(loop *l)
{
    findings found;
    return synchronise(l, &found) &&
           (l->has_gone_back ||
            error_set(l->err, STATUS_FAILED, "step %" PRId64 " lacks the forces from the host",
                      l->step - 1));
}

/* After a step with STEP_MEETS. Steps with a fault are never shared, and a replay cannot go on. */
static bool meet_walkers(loop *l, int64_t step)
{
    findings found;
    if (!l->options->replica || !look(l, &found)) {
        return false;
    }
    if (-found.minus_fault_step <= step) {
        return synchronise(l, &found);
    }
    bool ok = true;
    for (int i = 0; i < l->e->declared.module_count && ok; i++) {
        const module *one = &l->e->declared.modules[i];
        ok = !one->type->meet || one->type->meet(one->self, l->e, step, l->err);
    }
    return ok;
}

static bool fetch_record(loop *l, arena *pool, energy_record *found)
{
    *found = *energy_records_fetch(l->e, l->state.records_kept, 1, pool);
    engine_check(l->e, l->err);
    return ranks_agree(l->e->ranks, l->err);
}

static bool search_new_state(void *context, const periodic_box *box)
{
    loop *l = context;
    return replan_for_box(l->replanner, box, l->step, &l->has_new_plan, l->err) && search(l);
}

static bool evaluate_new_state(void *context, double *potential)
{
    loop *l = context;
    arena pool = {0};
    energy_record record = {0};
    const bool ok = enqueue(l, STEP_EVALUATES | STEP_VIRIAL | STEP_RECORD | STEP_PRUNE, 0) &&
                    synchronise(l, &(findings){0}) && fetch_record(l, &pool, &record);
    *potential = record.potential;
    arena_free(&pool);
    return ok;
}

/* After an exchange step. It is then done again, as one that is repeated, so it has no second
 * output or checkpoint. The search in between is as far as later steps can be taken back. */
static bool exchange_states(loop *l)
{
    const bool is_judged = synchronise(l, &(findings){0});
    if (!is_judged || l->has_gone_back) {
        return is_judged;
    }
    l->frontier = l->step > l->frontier ? l->step : l->frontier;
    l->step = l->last_exchange = l->step - 1;
    const replex_host host = {l->out ? &l->out->files[FILE_LOG].stream : &(FILE *){NULL}, l,
                              search_new_state, evaluate_new_state, l->err};
    arena pool = {0};
    energy_record record;
    const bool ok =
        fetch_record(l, &pool, &record) && replex_attempt(l->exchanger, l->e, &record, &host);
    arena_free(&pool);
    return ok;
}

static bool enqueue_steps(loop *l)
{
    const step_kind kind = stepper_kind(l->stepper, &l->steps, l->step);
    const bool is_new = l->step >= l->frontier;
    const bool is_first = is_new && l->step == l->steps.first;
    if (is_first || (is_new && l->step == l->reset_step)) {
        timers_reset(&l->e->timers);
        l->result.timed = timing_start(l->step);
    }
    const bool swaps = exchanges_in(l, l->step);
    const bool is_single =
        swaps || l->stepper->on_host || kind & STEP_MEETS || (l->samples.watcher && is_first);
    const int plain = is_single ? 0 : count_plain_steps(l);
    if (!enqueue(l, kind, plain)) {
        return false;
    }
    if (is_first) {
        l->result.seconds_to_first_step = clock_seconds() - l->options->started;
        sampler_begin(&l->samples, l->step);
    }
    backlog_add(&l->waiting, l->step, kind);
    l->step += 1 + plain;
    return l->has_void_step ? take_void_step_back(l)
           : swaps          ? exchange_states(l)
                            : !(kind & STEP_MEETS) || meet_walkers(l, l->step - 1);
}

static int64_t choose_reset_step(const schedule *asked, const run_options *options)
{
    const int64_t steps = asked->last - asked->first;
    const int64_t after =
        options->reset_halfway && asked->last != ENDLESS ? steps / 2 : options->reset_step;
    return after > 0 && after <= steps ? asked->first + after : NO_STEP;
}

void loop_start(loop *l, int64_t step)
{
    const run_watcher *watcher = l->checkpoints ? l->options->watcher : NULL;
    l->e = &l->stepper->e;
    l->result = (loop_result){.timed = timing_start(step)};
    l->step = l->pause_step = l->delivered = step;
    l->reset_step = l->checkpoints ? choose_reset_step(&l->steps, l->options) : NO_STEP;
    l->asked_last = l->steps.last;
    l->last_meeting = step;
    l->agreed_checkpoint = l->last_exchange = -1;
    l->exchanger = l->checkpoints ? replex_of(l->e) : NULL;
    l->samples = (sampler){.watcher = watcher, .e = l->e};
    if (watcher && watcher->pause_step > step && watcher->pause_step < l->steps.last) {
        stop_early(l, watcher->pause_step, STOP_PAUSE);
    }
}

bool loop_enqueue(loop *l, int64_t until)
{
    l->pause_step = until;
    while (l->step < until && !loop_is_over(l)) {
        l->has_gone_back = false;
        if (!prepare_step(l) || (!l->has_gone_back && !enqueue_steps(l))) {
            return false;
        }
    }
    return true;
}

bool loop_wait(loop *l)
{
    do {
        findings found;
        if (!loop_enqueue(l, l->pause_step)) {
            return false;
        }
        l->has_gone_back = false;
        if (!synchronise(l, &found)) {
            return false;
        }
    } while (l->has_gone_back);
    return true;
}

bool loop_checkpoint(loop *l)
{
    do {
        findings found;
        if (!loop_wait(l) || (!l->e->atoms_placed && !search(l))) {
            return false;
        }
        search_pack(l->e);
        if (!synchronise(l, &found)) {
            return false;
        }
    } while (l->has_gone_back);
    return write_checkpoint(l, schedule_searches(&l->steps, l->step));
}

void loop_expect_search(loop *l)
{
    follow_intervals(l);
    l->steps.first_search = l->step;
    l->defers_checkpoint = true;
}

static bool evaluate_once(loop *l, findings *seen)
{
    l->defers_checkpoint |= l->checkpoints && awaits_search(l);
    if (awaits_search(l) && !search(l)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    const step_kind prunes = schedule_kind(&l->steps, l->step) & STEP_PRUNE;
    return enqueue(l, STEP_EVALUATES | STEP_VIRIAL | STEP_RECORD | STEP_SNAPSHOT | prunes, 0) &&
           synchronise(l, seen);
}

bool loop_evaluate(loop *l, arena *pool, energy_record *found)
{
    do {
        if (!loop_wait(l) || !evaluate_once(l, &(findings){0})) {
            return false;
        }
    } while (l->has_gone_back);
    return fetch_record(l, pool, found);
}

bool loop_evaluate_step(loop *l, int64_t step, arena *pool, energy_record *found)
{
    findings seen = {0};
    l->step = l->pause_step = l->delivered = step;
    l->result.stopped = STOP_NONE;
    engine_set_step(l->e, step);
    if (!evaluate_once(l, &seen)) {
        return false;
    }
    l->result.stopped = seen.stop != STOP_NONE ? (stop_cause)seen.stop : l->result.stopped;
    timing_update(&l->result.timed, ++l->result.steps);
    return fetch_record(l, pool, found);
}
