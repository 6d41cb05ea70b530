#include "cli/multidir.h"

#include "cli/common_step.h"
#include "cli/partners.h"
#include "cli/queue.h"
#include "cli/reservations.h"
#include "cli/supervised.h"
#include "formats/file_lock.h"
#include "plan/schedule.h"
#include "process/terminal.h"

/* In a larger set only the first run shows its choices, and the others get a line each. */
enum { MOST_RUNS_SHOWN_IN_FULL = 16 };

typedef struct {
    monitor *mon;
    member *m;
    run_account account;
} watched_run;

static bool stop_is_requested(void *context)
{
    monitor *mon = context;
    if (!mon->set->has_threads) {
        monitor_poll(mon);
    }
    return monitor_asks_to_stop(mon);
}

static void note_progress(void *context, const sundog_progress *now)
{
    watched_run *run = context;
    monitor_note_progress(run->mon, run->m, &run->account, now);
}

/* The others may go on for days, so the news does not wait for them. */
static void report_end(const watched_run *run, const set_screen *screen)
{
    const member *m = run->m;
    if (m->outcome.code != STATUS_OK) {
        fprintf(stderr, "%s%s: ended with status %d: %s\n", terminal_fresh_line(), m->label,
                (int)m->outcome.code, m->outcome.text);
    } else if (screen->is_brief && (screen->has_finished || !monitor_asks_to_pause(run->mon))) {
        fprintf(stderr, "%s%s: Performance: %.3f ns/day%s\n", terminal_fresh_line(), m->label,
                run->account.ns_per_day, screen->has_finished ? "" : "; stopped with a checkpoint");
    }
    monitor_note_end(run->mon, m, &run->account, screen->has_finished);
}

/* A queue_work. Without threads `share` is NULL, and the call is collective over the run. */
static bool run_member(void *context, member *m, const hardware_choice *share, bool may_wait)
{
    watched_run run = {context, m, {0}};
    const run_set *set = run.mon->set;
    const bool is_one_of_many =
        set->count > MOST_RUNS_SHOWN_IN_FULL && m->number > 0 && !set->whole->verbose;
    set_screen screen = {m->label, is_one_of_many && set->facts[m->number].is_dynamics,
                         note_progress, .context = &run};
    const run_watcher watcher = {set->facts[m->number].last_step, ENDLESS,
                                 .asks_to_pause = monitor_asks_to_pause, .context = run.mon};
    arena pool = {0};
    run_options options;
    reservation_release(m);
    if (run_set_options(set, m, &pool, &options)) {
        options.watcher = set->roster ? &watcher : NULL;
        options.hardware = share;
        options.quiet |= is_one_of_many;
        simulation_run(&options, &set->ranks, (stop_source){stop_is_requested, run.mon}, &screen,
                       &m->outcome);
    }
    arena_free(&pool);
    partners_leave(m);
    if (may_wait && !screen.has_written && m->outcome.code == STATUS_FAILED &&
        !m->outcome.blames_gpu) {
        m->outcome = (error){0};
        return false;
    }
    if (set->ranks.rank == 0) {
        report_end(&run, &screen);
    }
    return true;
}

/* With -cpi, a minimisation's is that of an earlier job of the same set. With -noappend the name is
 * not the run's. */
static bool may_have_stale_structure(const run_options *options, const run_facts *run)
{
    return options->write_gro && !options->rerun && options->append != APPEND_NEVER &&
           (run->is_dynamics || !options->checkpoint_in);
}

/* After -maxh the status is 0, so an older final structure must not pass for this run's. */
static void never_started(void *context, member *m)
{
    monitor *mon = context;
    arena pool = {0};
    run_options options;
    reservation_release(m);
    monitor_note_not_started(mon);
    if (monitor_asks_to_stop(mon)) {
        error_set(&m->outcome, STATUS_STOPPED, "stopped by a signal before it had started");
    } else if (!monitor_asks_to_pause(mon) && run_set_options(mon->set, m, &pool, &options) &&
               may_have_stale_structure(&options, &mon->set->facts[m->number])) {
        file_back_up(options.gro, INT32_MAX, &m->outcome);
    }
    arena_free(&pool);
}

static void pass_over_complete_runs(const run_set *set, monitor *mon)
{
    for (const member *m = set->own; m < set->own + set->own_count && set->ranks.rank == 0; m++) {
        if (!set->facts[m->number].is_complete) {
            continue;
        }
        if (set->count <= MOST_RUNS_SHOWN_IN_FULL && !set->whole->quiet) {
            fprintf(stderr, "%s: has finished already\n", m->label);
        }
        monitor_note_end(mon, m, &(run_account){0}, true);
    }
}

/* The roster has the runs that failed. A segment's outcome is only what interrupted it. */
static void leave_failures_to_roster(const run_set *set)
{
    for (member *m = set->own; m < set->own + set->own_count; m++) {
        if (m->outcome.code > STATUS_STOPPED && !m->outcome.blames_gpu) {
            *m = (member){.number = m->number, .pool = m->pool, .label = m->label};
        }
    }
}

/* `turns` is NULL without threads. */
static void run_all(run_set *set, partners *sets, queue *turns, stop_source stop, error *err)
{
    monitor mon;
    if (set->takes_turns) {
        reservations_make(set, queue_spare_files(turns));
    }
    partners_join(sets, set);
    monitor_open(&mon, set, stop);
    pass_over_complete_runs(set, &mon);
    if (turns) {
        queue_run(turns, &mon, run_member, never_started, &mon);
    } else if (!set->facts[set->own->number].is_complete) {
        run_member(&mon, set->own, NULL, false);
    }
    partners_close(sets, monitor_poll, &mon);
    monitor_close(&mon);
    if (set->roster) {
        leave_failures_to_roster(set);
    }
    run_set_agree(set, err);
}

static bool all_can_start(run_set *set, partners *sets, error *err)
{
    return common_step_try_newest(set, err) && partners_find(sets, set, err) &&
           common_step_choose(set, err) && partners_check(set, err);
}

bool multidir_run(const run_options *whole, int argc, char **argv, const rank_set *job,
                  stop_source stop, error *err)
{
    run_set set;
    partners sets = {0};
    watchdog_be_patient(job->dog);
    if (run_set_open(&set, whole, argc, argv, job, err)) {
        supervised_speak_for(set.has_threads ? WHOLE_JOB : set.own->number);
        queue *turns =
            all_can_start(&set, &sets, err) && set.has_threads ? queue_make(&set, err) : NULL;
        set.takes_turns = turns && !queue_starts_all_at_once(turns);
        if (err->code == STATUS_OK && common_step_settle(&set, err)) {
            run_all(&set, &sets, turns, stop, err);
        }
        supervised_speak_for(WHOLE_JOB);
    }
    run_set_close(&set);
    return err->code == STATUS_OK;
}
