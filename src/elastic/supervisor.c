#include "elastic/supervisor.h"

#include "base/clock.h"
#include "elastic/handover.h"
#include "elastic/notice.h"
#include "elastic/recovery.h"
#include "elastic/steering.h"
#include "plan/schedule.h"
#include "process/signals.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BUSY_PAUSE_MS = 4, CALM_PAUSE_MS = 25 };
enum { SUBMISSIONS = 6, SUBMISSION_PAUSE_MS = 2000 };

/* For ranks that have finished, before they are ended. */
static const double exit_seconds = 10;

static double seconds_spent(const supervision *s)
{
    return s->seconds_before + clock_seconds() - s->options->run.started;
}

static void begin_segment(supervision *s)
{
    const run_options *run = &s->options->run;
    const double spent = seconds_spent(s);
    s->failed_launches = 0;
    s->running = s->next;
    s->next = (segment){0};
    s->pause_step = steering_pause_step(s, s->running.size);
    const segment_orders orders = {
        .last_step = s->at.last_step,
        .pause_step = s->pause_step,
        .sample_seconds = s->options->sample_seconds,
        .max_seconds = run->max_seconds > 0 ? fmax(run->max_seconds - spent, 1e-3) : 0,
        .resumes = s->at.resumes,
        .quiet = s->last_good_size > 0};
    accounting_begin(
        &s->accounting,
        &(ledger_segment){.launcher = accounting_word(s->nodes->name),
                          .job = accounting_word(s->nodes->job),
                          .reason = accounting_word(resize_reason_name(s->running.reason)),
                          .nodes = s->running.size,
                          .ranks = s->running.size * s->nodes->ranks_per_node});
    error failure = {0};
    if (!segment_order(&s->running, &orders, &s->runs, &failure)) {
        segment_close(&s->running);
        recovery_give_up(s, &failure);
    }
}

static void watch_next(supervision *s)
{
    error failure = {0};
    if (segment_is_over(&s->next, &failure)) {
        recovery_after_launch(s, &failure);
    } else if (segment_is_ready(&s->next)) {
        s->has_spanned |= s->next.size > 1;
        if (s->running.size == 0) {
            begin_segment(s);
        } else if (s->next_interrupts) {
            segment_ask(&s->running, CONTROL_PAUSE);
        }
    } else if (clock_seconds() - s->next.launched > s->options->deadline) {
        failure.blames_peer = true;
        error_set(&failure, STATUS_FAILED,
                  "the ranks did not start in time; SUNDOG_DEADLINE sets the limit in seconds");
        recovery_after_launch(s, &failure);
    }
}

static void announce(const supervision *s, double cost)
{
    const segment *now = &s->running;
    const int runs = now->latest_of_set.load.runs;
    char what[48];
    if (now->is_set) {
        snprintf(what, sizeof what, "for %d run%s", runs, runs == 1 ? "" : "s");
    } else {
        snprintf(what, sizeof what, "from step %" PRId64, now->latest.step);
    }
    notice("%d %s%s %s (%s), after %.1f s", now->size, s->nodes->unit, now->size > 1 ? "s" : "",
           what, resize_reason_name(now->reason), cost);
}

static void take_samples(supervision *s)
{
    segment *now = &s->running;
    while (supervision_read_sample(s)) {
        if (now->samples == 1) {
            const double cost = s->accounting.segment.resize_seconds;
            /* After a loss or a wait in the queue, it says nothing of what a resize costs. */
            const bool is_typical =
                now->reason != REASON_NODE_LOST && now->reason != REASON_TIME_LIMIT;
            s->resize_cost = is_typical ? cost : fmin(cost, clock_seconds() - now->launched);
            s->last_good_size = now->size;
            if (!s->options->run.quiet) {
                announce(s, cost);
            }
        }
        steering_take(s);
    }
}

static void retire(supervision *s, const char *ended_by)
{
    accounting_end(&s->accounting, ended_by);
    segment_close(&s->retired);
    s->retired = s->running;
    s->retired.launched = clock_seconds();
    s->running = (segment){0};
}

static void watch_running(supervision *s)
{
    error outcome = {0};
    const bool is_over = segment_is_over(&s->running, &outcome);
    take_samples(s);
    const run_sample last = s->running.latest;
    if (!is_over) {
        if (signals_ask_to_stop() || s->then != INTENT_GO_ON) {
            segment_ask(&s->running, signals_ask_to_stop() ? CONTROL_STOP : CONTROL_PAUSE);
        }
    } else if (outcome.code == STATUS_OK && last.stopped == STOP_PAUSE) {
        static const char *const ends[] = {[INTENT_GO_ON] = "resize",
                                           [INTENT_HAND_OVER] = "successor",
                                           [INTENT_GIVE_UP] = "failure"};
        s->at.step = last.step;
        s->at.resumes = true;
        retire(s, signals_ask_to_stop() ? "signal" : ends[s->then]);
        steering_after_pause(s);
    } else if (outcome.code == STATUS_OK ||
               (outcome.code == STATUS_STOPPED && signals_ask_to_stop())) {
        *s->err = outcome;
        s->is_over = true;
        s->then = INTENT_GO_ON;
        retire(s, last.stopped == STOP_TIME_LIMIT ? "maxh"
                  : last.stopped == STOP_SIGNAL   ? "signal"
                                                  : "end");
    } else {
        recovery_after_run(s, &outcome);
    }
}

static void watch_retired(supervision *s, double patience)
{
    const double end = s->retired.launched + exit_seconds;
    for (const double until = clock_seconds() + patience; s->retired.size > 0;
         clock_sleep_ms(BUSY_PAUSE_MS)) {
        if (launch_has_ended(&s->retired.ranks) || clock_seconds() > end) {
            segment_close(&s->retired);
        } else if (clock_seconds() >= until) {
            return;
        }
    }
}

/* With nothing running, the run either goes on or is over. */
static void move_on(supervision *s)
{
    const bool is_set = elastic_has_set(s->options);
    if (is_set && roster_count(&s->runs).left == 0) {
        s->then = INTENT_GO_ON;
        s->is_over = true;
        return;
    }
    if (signals_ask_to_stop() && s->err->code == STATUS_OK && is_set) {
        s->then = INTENT_GIVE_UP;
        error_set(s->err, STATUS_STOPPED, "stopped by a signal; -cpi completes the set");
    } else if (signals_ask_to_stop() && s->err->code == STATUS_OK) {
        s->then = INTENT_GIVE_UP;
        error_set(s->err, STATUS_STOPPED, "stopped by a signal at step %" PRId64 "%s", s->at.step,
                  s->at.resumes ? ", with a checkpoint; -cpi resumes from it" : "");
    }
    s->is_over = s->then != INTENT_GO_ON;
    if (!s->is_over && s->next.size == 0) {
        steering_prepare(s, int_min(s->goal.size, s->nodes->held), s->goal.reason, false);
    }
}

/* The nodes of the size before stay until the new one has done a step, in case it cannot. */
static void settle_nodes(supervision *s)
{
    launcher *nodes = s->nodes;
    const bool is_between = s->running.size == 0 || s->running.samples == 0;
    const int in_use = int_max(int_max(s->running.size, s->next.size), s->retired.size);
    const bool may_return = is_between && s->goal.reason != REASON_NODE_LOST;
    const int kept = int_min(int_max(in_use, may_return ? s->last_good_size : 0), nodes->held);
    const bool expands = !nodes->needs_successor && s->then == INTENT_GO_ON;
    nodes->hold(nodes, int_max(kept, expands ? s->goal.wanted : 0));
    accounting_bill(&s->accounting, nodes->own > 0 ? nodes->held : s->running.size);
}

static void supervise(supervision *s)
{
    while (!s->is_over) {
        if (s->running.size > 0) {
            watch_running(s);
        }
        if (!s->is_over && clock_seconds() >= s->next_survey) {
            recovery_survey(s);
        }
        if (!s->is_over) {
            steering_heed_time_limit(s);
        }
        if (!s->is_over && s->running.size == 0) {
            move_on(s);
        }
        if (!s->is_over && s->next.size > 0) {
            watch_next(s);
        }
        if (!s->is_over) {
            watch_retired(s, 0);
            settle_nodes(s);
            clock_sleep_ms(s->next.size > 0 ? BUSY_PAUSE_MS : CALM_PAUSE_MS);
        }
    }
    segment_close(&s->next);
    watch_retired(s, exit_seconds);
}

static void sign_off(const supervision *s)
{
    const ledger_segment *total = &s->accounting.total;
    if (s->accounting.segments > 0 && !s->options->run.quiet) {
        notice("%" PRId64 " steps in %d segment%s, at %.3f ns/day with the resizes, for %.3g "
               "%s-hours; see %s",
               total->steps, s->accounting.segments, s->accounting.segments > 1 ? "s" : "",
               total->ns_per_day, total->node_hours, s->nodes->unit, s->accounting.path);
    }
    if (s->accounting.segments > 0 && elastic_has_set(s->options)) {
        notice("%d of %d runs finished", roster_count(&s->runs).finished, s->runs.count);
    }
    if (s->err->code == STATUS_OK && s->accounting.failure.code != STATUS_OK) {
        error_set(s->err, STATUS_FAILED, "the run is whole, but its ledger is not: %s",
                  s->accounting.failure.text);
    }
}

/* The expanders go first, since they count towards a limit on a user's jobs. */
static bool queue_past_time_limit(supervision *s)
{
    launcher *nodes = s->nodes;
    const int size = nodes->needs_successor ? s->last_good_size : s->options->bounds.least;
    nodes->hold(nodes, 0);
    for (int tries = 1; tries < SUBMISSIONS; tries++) {
        if (nodes->queue_successor(nodes, size, true, &(error){0})) {
            return true;
        }
        clock_sleep_ms(SUBMISSION_PAUSE_MS);
    }
    return nodes->queue_successor(nodes, size, true, s->err);
}

/* Once the ledger is free. */
static void hand_over_to_successor(supervision *s, double last_step_date)
{
    const handover_state left = {
        s->at,          s->policy,       s->successor_reason, s->nodes->needs_successor,
        last_step_date, seconds_spent(s)};
    if (s->successor_reason == REASON_TIME_LIMIT && !queue_past_time_limit(s)) {
        return;
    }
    if (s->nodes->successor_size == 0) {
        error_set(s->err, STATUS_FAILED,
                  "the successor job was cancelled; submit the run again, with -cpi");
    } else if (handover_write(s->options, s->nodes->successor, &left, &s->runs, s->err)) {
        s->nodes->release_successor(s->nodes);
        notice("job %s takes over at step %" PRId64 " (%s)", s->nodes->successor, s->at.step,
               resize_reason_name(s->successor_reason));
    }
}

static launcher *open_launcher(const elastic_options *options, error *err)
{
    const bool uses_slurm = options->launcher == LAUNCHER_SLURM ||
                            (options->launcher == LAUNCHER_AUTO && getenv("SLURM_JOB_ID"));
    return uses_slurm ? slurm_launcher_open(options, err) : local_launcher_open(options);
}

static void run_from(supervision *s, const handover_state *start)
{
    s->at = start->at;
    s->policy = start->policy;
    s->policy.settings = s->options->bounds; /* what failed before may work on other nodes */
    s->seconds_before = start->seconds;
    s->nodes->needs_successor |= start->needs_successor;
    if (accounting_open(&s->accounting, s->options, s->at.continues || s->at.resumes, s->at.dt,
                        &s->runs, s->err)) {
        s->accounting.last_step_date = start->last_step_date;
        steering_start(s, start->reason);
        supervise(s);
        sign_off(s);
    }
    const double last_step_date = s->accounting.last_step_date;
    accounting_close(&s->accounting);
    if (s->then == INTENT_HAND_OVER) {
        hand_over_to_successor(s, last_step_date);
    }
    if (s->then != INTENT_HAND_OVER || s->err->code != STATUS_OK) {
        roster_name_failures(&s->runs, &s->options->run, s->err);
    }
}

bool elastic_run(const elastic_options *options, const char *predecessor, error *err)
{
    handover_state start = {.policy = policy_start(options->bounds),
                            .reason = REASON_START,
                            .last_step_date = clock_date_seconds()};
    if (!predecessor && !position_find(&options->run, &start.at, err)) {
        return false;
    }
    arena pool = {0};
    supervision s = {.options = options,
                     .runs = roster_start(&options->run, &pool),
                     .nodes = open_launcher(options, err),
                     .err = err};
    if (s.nodes) {
        if (!predecessor ||
            handover_await(options, predecessor, s.nodes->job, &start, &s.runs, err)) {
            run_from(&s, &start);
        }
        s.nodes->close(s.nodes);
    }
    arena_free(&pool);
    return err->code == STATUS_OK;
}
