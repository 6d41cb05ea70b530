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
    *mon = (monitor){set,
                     requests,
                     .all = {.processes_at_work = 1},
                     .line = progress_start(set->whole, NULL),
                     .began = clock_seconds(),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .own = {.processes_at_work = 1}};
    mon->line.is_wanted &= set->job->rank == 0;
    relay_open(&mon->ring, set);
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
    const set_progress now = {(int)mon->all.runs_ended, mon->set->count,
                              has_end ? fmin(mon->all.atom_steps / mon->atom_steps, 1) : -1,
                              seconds, mon->all.nanoseconds / seconds * 86400};
    progress_show_set(&mon->line, &now);
}

void monitor_poll(void *context)
{
    monitor *mon = context;
    const bool is_asked = mon->requests.is_requested(mon->requests.context);
    pthread_mutex_lock(&mon->lock);
    mon->own.stop_requests = is_asked ? 1 : mon->own.stop_requests;
    const set_tally own = mon->own;
    pthread_mutex_unlock(&mon->lock);
    relay_poll(&mon->ring, &own, &mon->all);
    pthread_mutex_lock(&mon->lock);
    mon->should_stop = own.stop_requests + mon->all.stop_requests > 0;
    pthread_mutex_unlock(&mon->lock);
    show(mon);
}

bool monitor_asks_to_stop(monitor *mon)
{
    pthread_mutex_lock(&mon->lock);
    const bool should_stop = mon->should_stop;
    pthread_mutex_unlock(&mon->lock);
    return should_stop;
}

void monitor_note_progress(monitor *mon, const member *m, run_account *account,
                           const sundog_progress *now)
{
    const int64_t steps = now->step + 1 - now->first_step;
    const double more = (double)(steps - account->steps);
    pthread_mutex_lock(&mon->lock);
    mon->own.nanoseconds += more * now->seconds_per_step * now->ns_per_day / 86400;
    mon->own.atom_steps += more * (double)mon->set->facts[m->number].atoms;
    pthread_mutex_unlock(&mon->lock);
    *account = (run_account){steps, now->ns_per_day};
}

void monitor_note_end(monitor *mon, const member *m, const run_account *account, bool has_finished)
{
    const run_facts *run = &mon->set->facts[m->number];
    pthread_mutex_lock(&mon->lock);
    mon->own.runs_ended++;
    mon->own.runs_finished += has_finished;
    if (m->outcome.code == STATUS_STOPPED) {
        mon->own.stop_requests = 1; /* another of its ranks may have been asked */
    } else if (m->outcome.code != STATUS_OK) {
        mon->own.atom_steps += (double)run->atoms * (steps_ahead(run) - (double)account->steps);
    }
    pthread_mutex_unlock(&mon->lock);
}

static void sum_up(const monitor *mon)
{
    const double seconds = clock_seconds() - mon->set->whole->started;
    const double ns = mon->all.nanoseconds;
    fprintf(stderr, "%sThe set: %d of %d runs finished; %.6g ns in %.1f s, or %.1f ns/day\n",
            terminal_fresh_line(), (int)mon->all.runs_finished, mon->set->count, ns, seconds,
            ns / seconds * 86400);
}

void monitor_close(monitor *mon)
{
    mon->own.processes_at_work = 0;
    for (monitor_poll(mon); mon->all.processes_at_work > 0; monitor_poll(mon)) {
        clock_sleep_ms(5);
    }
    ranks_meet_at_leisure(mon->set->job, NULL, NULL);
    relay_close(&mon->ring);
    if (mon->set->job->rank == 0) {
        sum_up(mon);
    }
    pthread_mutex_destroy(&mon->lock);
}
