#include "report/usage.h"

#include <string.h>

/* A speed from dates that are whole seconds is good to 2% from here on. */
enum { LEAST_DATED_SECONDS = 50 };

bool usage_was_lost(const usage_segment *segment)
{
    return strcmp(segment->ended_by, "loss") == 0 || strcmp(segment->ended_by, "failure") == 0 ||
           strcmp(segment->ended_by, "kill") == 0;
}

static void add_up(usage *u)
{
    for (usage_segment *s = u->segments; s < u->segments + u->count; s++) {
        const bool is_last = s == u->segments + u->count - 1;
        const double overrun = is_last ? 0 : s->first_step + s->steps - s[1].first_step;
        s->repeated_steps = usage_was_lost(s) && overrun > 0 ? fmin(overrun, s->steps) : 0;
        s->begin = u->seconds;
        u->timed_count += !isnan(s->seconds);
        u->sized_count += !isnan(s->node_hours);
        u->seconds += fmax(s->resize_seconds, 0) + fmax(s->seconds, 0);
        u->resize_seconds += fmax(s->resize_seconds, 0);
        u->node_hours += fmax(s->node_hours, 0);
        u->kept_steps += fmax(s->steps - s->repeated_steps, 0);
        u->repeated_steps += s->repeated_steps;
        u->longest = fmax(u->longest, s->seconds);
        u->longest_resize = fmax(u->longest_resize, s->resize_seconds);
    }
}

/* After a loss, a set's other ranks may take checkpoints beyond its last sample. Such steps, and
 * those that are repeated, count at the mean time step. */
static void add_up_set(usage *u, const ledger *history)
{
    double steps = 0;
    double nanoseconds = 0;
    for (int i = 0; i < u->count; i++) {
        const usage_segment *s = &u->segments[i];
        steps += s->steps;
        nanoseconds += history->segments[i].nanoseconds;
        if (i + 1 < u->count && strcmp(s->ended_by, "loss") == 0) {
            u->kept_steps += fmax(s[1].first_step - (s->first_step + s->steps), 0);
        }
    }
    u->kept_nanoseconds = steps > 0 ? nanoseconds * u->kept_steps / steps : 0;
}

/* A ledger has 0 for what a segment did not live to measure. */
static double measured(double value)
{
    return value > 0 ? value : NAN;
}

usage usage_of_ledger(const ledger *history, arena *pool)
{
    usage u = {.is_elastic = true,
               .counts_ranks = true,
               .count = history->count,
               .segments = ARENA_NEW(pool, usage_segment, history->count)};
    for (int i = 0; i < history->count; i++) {
        u.counts_ranks &= strcmp(history->segments[i].launcher.text, "local") == 0;
    }
    for (int i = 0; i < history->count; i++) {
        const ledger_segment *s = &history->segments[i];
        /* Among segments on nodes, a local one's count of ranks would mislead. */
        const bool is_comparable = u.counts_ranks || strcmp(s->launcher.text, "local") != 0;
        u.segments[i] =
            (usage_segment){.reason = s->reason.text,
                            .ended_by = s->ended_by.text,
                            .size = is_comparable ? (double)s->nodes : NAN,
                            .ranks = (double)s->ranks,
                            .first_step = (double)s->first_step,
                            .steps = (double)s->steps,
                            .resize_seconds = s->resize_seconds,
                            .seconds = s->seconds,
                            .node_hours = is_comparable ? s->node_hours : NAN,
                            .ns_per_day = measured(s->ns_per_day),
                            .communication_efficiency = measured(s->communication_efficiency),
                            .load_balance = measured(s->load_balance),
                            .point_count = s->point_count,
                            .points = s->points};
        for (int k = 0; k < s->stage_count; k++) {
            stage_times_add(&u.times, s->stages[k].name.text, s->stages[k].seconds);
        }
        u.times.waiting += s->stage_count > 0 ? s->waiting_seconds : 0;
        u.stage_span += s->stage_count > 0 ? s->seconds : 0;
    }
    add_up(&u);
    if (history->segments->runs > 0) {
        add_up_set(&u, history);
    }
    return u;
}

/* If the timers were reset on the way, the dates cover more. */
static double seconds_of(const log_part *p, bool *is_dated)
{
    const double dated = (p->is_finished ? p->finished : p->checkpointed) - p->started;
    if (!isnan(p->timed_seconds) && !p->resets_timers) {
        return p->timed_seconds;
    }
    *is_dated |= dated >= 0;
    return dated >= 0 ? fmax(dated, p->timed_seconds) : NAN;
}

static const char *ending_of(const log_part *p, bool is_last)
{
    return p->has_failed                                  ? "failure"
           : !p->is_finished                              ? (is_last ? "" : "checkpoint")
           : p->is_stopped || p->last_step < p->goal_step ? "stop"
                                                          : "end";
}

usage usage_of_log(const log_summary *log, arena *pool)
{
    const bool has_dynamics = !log_summary_minimises(log) && !log->is_rerun;
    usage u = {.count = log->part_count,
               .segments = ARENA_NEW(pool, usage_segment, log->part_count),
               .times = log->times,
               .stage_span = log->parts[log->timed_part].timed_seconds};
    for (int i = 0; i < u.count; i++) {
        const log_part *p = &log->parts[i];
        const double seconds = seconds_of(p, &u.is_dated);
        const double steps = (p->is_finished ? p->last_step : p->checkpoint_step) - p->first_step;
        const double by_dates =
            seconds >= LEAST_DATED_SECONDS ? measured(ns_per_day_of(steps, log->dt, seconds)) : NAN;
        const char *ending = ending_of(p, i == u.count - 1);
        u.segments[i] = (usage_segment){
            .reason = i == 0 ? "start" : "resumed",
            .ended_by = p->is_finished && !p->is_stopped && !has_dynamics ? "end" : ending,
            .size = p->nodes,
            .ranks = p->ranks,
            .first_step = p->first_step,
            .steps = steps >= 0 ? steps : NAN,
            .resize_seconds = NAN,
            .seconds = seconds,
            .node_hours = p->nodes * seconds / 3600,
            .ns_per_day = !has_dynamics          ? NAN
                          : isnan(p->ns_per_day) ? by_dates
                                                 : p->ns_per_day,
            .communication_efficiency = p->communication_efficiency,
            .load_balance = p->load_balance};
    }
    add_up(&u);
    return u;
}
