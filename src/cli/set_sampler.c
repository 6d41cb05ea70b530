#include "cli/set_sampler.h"

#include "base/clock.h"
#include "cli/supervised.h"
#include "plan/schedule.h"

static int64_t steps_before(const run_facts *run)
{
    return run->is_dynamics ? run->first_step - run->input_step : 0;
}

static set_load find_load(set_sampler *s)
{
    const run_set *set = s->set;
    int count = 0;
    for (int i = 0; i < set->count; i++) {
        if (!set->roster[i].is_over) {
            s->left[count++] = (placed_run){set->facts[i].atoms, run_set_first_rank(set, i),
                                            set->facts[i].is_coupled};
        }
    }
    return set_load_of(s->left, count, s->capacity);
}

void set_sampler_begin(set_sampler *s, run_set *set)
{
    *s = (set_sampler){0};
    if (!set->roster || set->job->rank != 0) {
        return;
    }
    const int asked = set->hardware.on_gpu ? 0 : set->whole->testing.most_runs;
    const set_capacity capacity = {
        set->job->count, set->hardware.on_gpu,
        asked > 0 ? asked : hardware_count_places(&set->rank_options, set->job, &set->hardware)};
    *s = (set_sampler){set, capacity, .is_judged = ARENA_NEW(&set->pool, bool, set->count),
                       .left = ARENA_NEW(&set->pool, placed_run, set->count)};
    for (int i = 0; i < set->count; i++) {
        roster_entry *entry = &set->roster[i];
        if (!entry->is_over) {
            entry->has_last_step = true;
            entry->last_step = set->facts[i].last_step;
            entry->is_over = set->facts[i].is_complete;
            entry->steps = steps_before(&set->facts[i]);
        }
        s->is_judged[i] = entry->is_over;
        s->first_step += entry->steps;
    }
    supervised_report_runs(set->roster, set->count);
    s->last_time = s->last_look = clock_seconds();
    supervised_report_set(&(run_sample){.date = clock_date_seconds(), .step = s->first_step},
                          &(set_sample){.load = find_load(s)});
}

/* Coupled runs share their end, and have none before all have one. */
static run_news common_end(const run_set *set, const run_news *news)
{
    run_news worst = {0};
    for (int i = 0; i < set->count; i++) {
        if (set->facts[i].is_coupled && !set->facts[i].is_complete) {
            if (news[i].end == END_NONE) {
                return news[i];
            }
            worst.end = fmax(worst.end, news[i].end);
            worst.status = fmax(worst.status, news[i].status);
        }
    }
    return worst;
}

static void judge(roster_entry *entry, const run_facts *run, run_news end, double steps)
{
    if (end.end == END_GPU_FAULT) {
        entry->gpu_faults = entry->fault_step == run->first_step ? entry->gpu_faults + 1 : 1;
        entry->fault_step = run->first_step;
    }
    entry->is_over =
        end.end == END_GPU_FAULT ? entry->gpu_faults > MOST_RETRIES : end.end != END_STOPPED;
    entry->status = entry->is_over ? (exit_status)end.status : STATUS_OK;
    entry->steps += (int64_t)steps;
}

/* All go out in one message, so the supervisor never knows of only some coupled runs' end. */
static void report_ends(set_sampler *s, const run_news *news)
{
    const run_set *set = s->set;
    const run_news common = common_end(set, news);
    arena pool = {0};
    roster_entry *changed = NULL;
    int count = 0;
    for (int i = 0; i < set->count; i++) {
        const run_news end = set->facts[i].is_coupled ? common : news[i];
        if (!s->is_judged[i] && end.end != END_NONE) {
            s->is_judged[i] = true;
            judge(&set->roster[i], &set->facts[i], end, news[i].steps);
            ARENA_APPEND(&pool, changed, count) = set->roster[i];
        }
    }
    if (count > 0) {
        supervised_report_runs(changed, count);
    }
    arena_free(&pool);
}

static void look(set_sampler *s, const set_tally *all)
{
    const double now = clock_seconds();
    s->busy_ranks += find_load(s).busy_ranks * (now - s->last_look);
    s->last_look = now;
    report_ends(s, all->runs);
}

static double atom_steps_left(const run_set *set, const run_news *news)
{
    double left = 0;
    for (int i = 0; i < set->count; i++) {
        const run_facts *run = &set->facts[i];
        if (!set->roster[i].is_over) {
            left += run->is_dynamics && run->last_step != ENDLESS
                        ? (double)run->atoms *
                              ((double)(run->last_step - run->first_step) - news[i].steps)
                        : INFINITY;
        }
    }
    return left;
}

static void take_sample(set_sampler *s, const set_tally *all, bool is_last, stop_cause stopped)
{
    const run_set *set = s->set;
    set_work done = {0};
    for (int i = 0; i < set->count; i++) {
        done.steps += all->runs[i].steps;
        done.nanoseconds += all->runs[i].nanoseconds;
        done.atom_steps += all->runs[i].steps * (double)set->facts[i].atoms;
    }
    const double seconds = s->last_look - s->last_time;
    const run_sample sample = {.date = clock_date_seconds(),
                               .step = s->first_step + (int64_t)done.steps,
                               .steps = (int64_t)(done.steps - s->done.steps),
                               .seconds = seconds,
                               .is_last = is_last,
                               .stopped = stopped};
    supervised_report_set(&sample, &(set_sample){done.nanoseconds - s->done.nanoseconds,
                                                 done.atom_steps - s->done.atom_steps,
                                                 atom_steps_left(set, all->runs),
                                                 s->busy_ranks / set->job->count, find_load(s)});
    s->done = done;
    s->last_time = s->last_look;
    s->busy_ranks = 0;
}

void set_sampler_poll(set_sampler *s, const set_tally *all)
{
    if (s->set) {
        look(s, all);
        if (s->last_look - s->last_time >= s->set->whole->watcher->sample_seconds) {
            take_sample(s, all, false, STOP_NONE);
        }
    }
}

void set_sampler_end(set_sampler *s, const set_tally *all)
{
    if (s->set) {
        look(s, all);
        take_sample(s, all, true,
                    find_load(s).runs == 0    ? STOP_NONE
                    : all->stop_requests > 0  ? STOP_SIGNAL
                    : all->pause_requests > 0 ? STOP_PAUSE
                                              : STOP_TIME_LIMIT);
    }
}
