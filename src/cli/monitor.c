#include "cli/monitor.h"

#include "base/clock.h"
#include "plan/schedule.h"
#include "process/terminal.h"

/* Of dynamics that has an end. */
static double steps_ahead(const run_facts *run)
{
    return run->is_dynamics && !run->is_complete && run->last_step != ENDLESS
               ? (double)(run->last_step - run->first_step + 1)
               : 0;
}

void monitor_open(monitor *mon, run_set *set, stop_source requests)
{
    *mon = (monitor){set, requests, .line = progress_start(set->whole, NULL),
                     .began = clock_seconds(), .lock = PTHREAD_MUTEX_INITIALIZER};
    mon->line.is_wanted &= set->job->rank == 0;
    set_sampler_begin(&mon->samples, set);
    ranks_meet(set->job, false);
    relay_open(&mon->ring, set);
    mon->all = relay_new_tally(&mon->ring, set);
    mon->own = relay_new_tally(&mon->ring, set);
    mon->all->processes_at_work = mon->own->processes_at_work = 1;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        mon->atom_steps += run->is_dynamics && run->last_step == ENDLESS
                               ? INFINITY
                               : (double)run->atoms * steps_ahead(run);
    }
}

static void show(monitor *mon)
{
    const double seconds = clock_seconds() - mon->began;
    const bool has_end = mon->atom_steps > 0 && isfinite(mon->atom_steps);
    const set_progress now = {(int)mon->all->runs_ended, mon->set->count,
                              has_end ? fmin(mon->all->atom_steps / mon->atom_steps, 1) : -1,
                              seconds, mon->all->nanoseconds / seconds * 86400};
    progress_show_set(&mon->line, &now);
}

void monitor_poll(void *context)
{
    monitor *mon = context;
    const bool is_asked = mon->requests.is_requested(mon->requests.context);
    const run_watcher *watcher = mon->set->whole->watcher;
    const bool pauses = watcher && watcher->asks_to_pause(watcher->context);
    pthread_mutex_lock(&mon->lock);
    set_tally *own = mon->own;
    own->stop_requests = is_asked ? 1 : own->stop_requests;
    own->pause_requests = pauses ? 1 : own->pause_requests;
    relay_poll(&mon->ring, own, mon->all);
    mon->should_stop = own->stop_requests + mon->all->stop_requests > 0;
    mon->should_pause = own->pause_requests + mon->all->pause_requests > 0;
    pthread_mutex_unlock(&mon->lock);
    set_sampler_poll(&mon->samples, mon->all);
    show(mon);
}

bool monitor_asks_to_stop(monitor *mon)
{
    pthread_mutex_lock(&mon->lock);
    const bool should_stop = mon->should_stop;
    pthread_mutex_unlock(&mon->lock);
    return should_stop;
}

bool monitor_asks_to_pause(void *context)
{
    monitor *mon = context;
    pthread_mutex_lock(&mon->lock);
    const bool should_pause = mon->should_pause;
    pthread_mutex_unlock(&mon->lock);
    return should_pause;
}

void monitor_note_progress(monitor *mon, const member *m, run_account *account,
                           const sundog_progress *now)
{
    const int64_t steps = now->step + 1 - now->first_step;
    const double more = (double)(steps - account->steps);
    const double ns_per_step = now->seconds_per_step * now->ns_per_day / 86400;
    pthread_mutex_lock(&mon->lock);
    if (mon->set->roster) {
        /* The step of its checkpoint is the first of its next segment. */
        const double kept = (double)(steps - 1);
        mon->own->runs[m->number] = (run_news){kept, kept * ns_per_step, END_NONE, STATUS_OK};
    }
    mon->own->nanoseconds += more * ns_per_step;
    mon->own->atom_steps += more * (double)mon->set->facts[m->number].atoms;
    pthread_mutex_unlock(&mon->lock);
    *account = (run_account){steps, now->ns_per_day};
}

/* After a fault of its GPU a run needs a new process, so the set pauses. */
static void note_news(set_tally *own, const member *m, bool has_finished)
{
    const error *outcome = &m->outcome;
    const bool has_failed = outcome->code > STATUS_STOPPED;
    run_news *news = &own->runs[m->number];
    news->end = has_failed     ? (outcome->blames_gpu ? END_GPU_FAULT : END_FAILED)
                : has_finished ? END_FINISHED
                               : END_STOPPED;
    news->status = has_failed ? outcome->code : STATUS_OK;
    own->pause_requests = news->end == END_GPU_FAULT ? 1 : own->pause_requests;
}

void monitor_note_end(monitor *mon, const member *m, const run_account *account, bool has_finished)
{
    const run_facts *run = &mon->set->facts[m->number];
    pthread_mutex_lock(&mon->lock);
    if (mon->set->roster) {
        note_news(mon->own, m, has_finished);
    }
    mon->own->runs_ended++;
    mon->own->runs_finished += has_finished;
    if (m->outcome.code == STATUS_STOPPED) {
        mon->own->stop_requests = 1; /* another of its ranks may have been asked */
    } else if (m->outcome.code != STATUS_OK) {
        mon->own->atom_steps += (double)run->atoms * (steps_ahead(run) - (double)account->steps);
    }
    pthread_mutex_unlock(&mon->lock);
}

void monitor_note_not_started(monitor *mon)
{
    pthread_mutex_lock(&mon->lock);
    mon->own->runs_not_started++;
    pthread_mutex_unlock(&mon->lock);
}

static void sum_up(const monitor *mon)
{
    const double seconds = clock_seconds() - mon->set->whole->started;
    const double ns = mon->all->nanoseconds;
    if (mon->all->runs_not_started > 0) {
        fprintf(stderr, "%sThe set: %d of %d runs were still waiting for their turn\n",
                terminal_fresh_line(), (int)mon->all->runs_not_started, mon->set->count);
    }
    fprintf(stderr, "%sThe set: %d of %d runs finished; %.6g ns in %.1f s, or %.1f ns/day\n",
            terminal_fresh_line(), (int)mon->all->runs_finished, mon->set->count, ns, seconds,
            ns / seconds * 86400);
}

void monitor_close(monitor *mon)
{
    mon->own->processes_at_work = 0;
    for (monitor_poll(mon); mon->all->processes_at_work > 0; monitor_poll(mon)) {
        clock_sleep_ms(5);
    }
    ranks_meet_at_leisure(mon->set->job, NULL, NULL);
    relay_close(&mon->ring);
    set_sampler_end(&mon->samples, mon->all);
    if (mon->set->job->rank == 0 && !mon->set->roster) {
        sum_up(mon);
    }
    pthread_mutex_destroy(&mon->lock);
}
