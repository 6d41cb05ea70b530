#include "loop/synchronise.h"

#include "base/clock.h"
#include "output/faults.h"
#include "search/search.h"

stop_cause loop_find_stop_cause(loop *l)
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
        .stop = loop_find_stop_cause(l),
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

bool loop_look(loop *l, findings *found)
{
    *found = read_findings(l);
    return !found->failed || ranks_agree(l->e->ranks, l->err);
}

void loop_follow_intervals(loop *l)
{
    const bool is_careful = l->replanner->is_careful;
    l->steps.search_interval = is_careful ? 1 : l->e->plan->search_interval;
    l->steps.prune_interval = is_careful ? 1 : l->e->plan->prune_interval;
}

bool loop_follow_new_plan(loop *l)
{
    l->has_new_plan = false;
    l->result.replans++;
    return engine_follow_plan(l->e, l->err);
}

/* A run that stops has its steps judged sooner than one that goes on, and so may come to another
 * plan, with another order of its sums. */
static void warn_if_inexact(const loop *l, int64_t searched)
{
    const bool surrounds_stop =
        searched < l->steps.first || (l->step >= l->steps.last && l->steps.final_checkpoint);
    if (l->options->reproducible && l->out && surrounds_stop) {
        warnings_tell(&l->out->warnings, outputs_log(l->out),
                      "Note: the pair lists were replanned just where the run stopped, so it may "
                      "differ in its last bits from one that was not stopped there.");
    }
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
    loop_follow_intervals(l);
    l->has_new_plan = result.is_revised;
    if (result.must_repeat || done.has_fault) {
        search_roll_back(l->e);
    }
    if (result.must_repeat) {
        warn_if_inexact(l, searched);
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
    return !(result.must_repeat && result.is_revised) || loop_follow_new_plan(l);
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

bool loop_deliver(loop *l, const findings *found)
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

bool loop_synchronise(loop *l, findings *found)
{
    if (l->judges && l->e->has_stepped) {
        search_measure_motion(l->e);
    }
    return loop_look(l, found) && judge_steps(l, found) &&
           (l->has_gone_back || loop_deliver(l, found));
}
