#include "loop/tuner.h"

#include "base/clock.h"
#include "core/partition.h"
#include "plan/planner.h"

#include <inttypes.h>
#include <string.h>

enum { FEWEST_STEPS = 1000, MOST_RESTARTS = 10 };
/* Steps, before the factor by which the laps of a run with room for many are longer. */
enum { SHORTEST_LAP = 10, LONGEST_LAP = 25, MOST_LAP_FACTOR = 4, LAPS_OF_ALL_TRIALS = 100 };

/* The trials end within this share of the steps before the halfway point, or before -resetstep.
 * That leaves the chosen decomposition time to capture its graphs and to balance its load. */
static const double share_of_warm_up = 0.8;
/* The share of its time that a run may lose to them. One that restarts its timing is a measurement
 * of the speed that a long run would reach, and has set its first steps aside for such things. */
static const double usual_loss = 0.05, loss_before_reset = 0.5;

static decomposition decomposition_of(const engine *e)
{
    const int *cells = e->plan->cells;
    return (decomposition){{cells[0], cells[1], cells[2]},
                           e->plan->fft_ranks,
                           e->halo.route,
                           layout_has_routes(&e->s.layout)};
}

static void restart(tuner *t, const decomposition *first)
{
    const replanner *r = t->r;
    run_plan plan = *r->plan;
    memcpy(plan.cells, first->cells, sizeof plan.cells);
    plan.fft_ranks = first->fft_ranks;
    const candidate_list candidates = candidates_for(&plan, &r->sys->settings, r->options);
    tuning_restart(&t->policy, first, &candidates);
    ranks_broadcast(r->e->ranks, &t->policy, sizeof t->policy);
    t->timed_plan = *r->plan;
    memcpy(t->timed_mesh, r->sys->settings.grid, sizeof t->timed_mesh);
}

/* An elastic job compares the speeds of its segments, and a caller that steps the run itself takes
 * time between the steps. */
void tuner_start(tuner *t, replanner *r, const schedule *steps, int64_t reset_step)
{
    const run_options *options = r->options;
    const int64_t length = steps->last - steps->first;
    int64_t is_forced = options->testing.trial_factor > 0;
    ranks_broadcast(r->e->ranks, &is_forced, sizeof is_forced);
    *t = (tuner){r, .first = steps->first, .precedes_reset = reset_step <= steps->last};
    if (options->reproducible || options->watcher || options->is_stepped ||
        (length < FEWEST_STEPS && !is_forced)) {
        return;
    }
    const double warm_up = fmin((double)length / 2, (double)reset_step - (double)steps->first);
    t->until = is_forced ? steps->last : steps->first + (int64_t)(share_of_warm_up * warm_up);
    t->last = steps->last;
    const decomposition present = decomposition_of(r->e);
    restart(t, &present);
    t->is_active = !t->policy.is_over && t->until - t->first >= LONGEST_LAP * MOST_LAP_FACTOR;
    r->e->timers.is_resting = t->is_active;
}

/* A lap has whole lives of the inner list, unless those are long. Longer laps hide the time that
 * the first launch takes. */
static int lap_length(const tuner *t)
{
    const int life = t->r->plan->prune_interval;
    const int lap = int_min(life * int_ceil_div(SHORTEST_LAP, life), LONGEST_LAP);
    const double room = (double)(t->until - t->first) / (lap * LAPS_OF_ALL_TRIALS);
    return lap * (int)fmin(fmax(room, 1), MOST_LAP_FACTOR);
}

static int64_t count_disturbances(const tuner *t, int64_t repeated_steps)
{
    return t->r->e->captured_graphs + t->r->e->growths + repeated_steps;
}

void tuner_begin_lap(tuner *t, int64_t step, int64_t repeated_steps)
{
    if (!t->is_active || t->is_in_lap || t->policy.is_over || tuner_wants_switch(t)) {
        return;
    }
    const int length = lap_length(t);
    t->is_in_lap = true;
    t->lap_first = step;
    t->lap_end = step - step % length + length;
    t->disturbances = count_disturbances(t, repeated_steps);
    t->lap_start = clock_seconds();
    t->last_lap_end = t->last_lap_end > 0 ? t->last_lap_end : t->lap_start;
}

/* Collective. The slowest rank's. */
static tuning_lap time_lap(tuner *t, int64_t step, int64_t repeated_steps, const error *own)
{
    engine *e = t->r->e;
    e->device->await(e->device, STREAM_MAIN);
    const bool is_disturbed = !t->is_warm || t->r->is_careful ||
                              step - t->lap_first != lap_length(t) ||
                              count_disturbances(t, repeated_steps) != t->disturbances;
    int64_t found[] = {(int64_t)(1e9 * (clock_seconds() - t->lap_start)), is_disturbed};
    ranks_max(e->ranks, found, LENGTH(found), own);
    const tuning_lap lap = {step - t->lap_first, 1e-9 * (double)found[0],
                            t->lap_start - t->last_lap_end, found[1] != 0};
    t->last_lap_end = clock_seconds();
    t->is_in_lap = false;
    t->is_warm = true;
    return lap;
}

/* -maxh may end the run before its steps do, and with -resethway its half restarts the timing. */
static tuning_room find_room(const tuner *t, int64_t step, double step_seconds)
{
    const run_options *options = t->r->options;
    tuning_room room = {(double)(t->until - step), (double)(t->last - t->first) * step_seconds};
    if (options->max_seconds > 0) {
        const double share = share_of_warm_up / 2 - options_share_of_time_gone(options);
        room.steps = fmin(room.steps, share * options->max_seconds / step_seconds);
        room.budget = fmin(room.budget, options->max_seconds);
    }
    room.budget *= t->precedes_reset ? loss_before_reset : usual_loss;
    return room;
}

static void judge_lap(tuner *t, int64_t step, tuning_lap lap)
{
    tuning *policy = &t->policy;
    const double factor = t->r->options->testing.trial_factor;
    const double known = policy->trials[policy->best].fastest;
    tuning_room room =
        find_room(t, step, isfinite(known) ? known : lap.seconds / (double)lap.steps);
    if (factor > 0) {
        const int turn = policy->repeats_first ? 0 : policy->trial_count - 1;
        lap.seconds = 1e-3 * (double)lap.steps * pow(factor, turn);
        room.budget = INFINITY;
    }
    policy->trials[policy->trial_count - 1].how = decomposition_of(t->r->e);
    tuning_note_lap(policy, lap, room);
}

/* Collective. With other lists or another mesh the times no longer compare, so the trials start
 * again from the best so far, or from the present decomposition if its grid or the mesh is new.
 * Returns whether they do. */
static bool follow_replanning(tuner *t, int64_t step)
{
    const run_plan *plan = t->r->plan;
    const bool has_new_grid =
        memcmp(plan->cells, t->timed_plan.cells, sizeof plan->cells) != 0 ||
        memcmp(t->r->sys->settings.grid, t->timed_mesh, sizeof t->timed_mesh) != 0;
    if (!has_new_grid && plan_lists_are_same(plan, &t->timed_plan)) {
        return false;
    }
    const decomposition present = decomposition_of(t->r->e);
    const decomposition *best = &t->policy.trials[t->policy.best].how;
    restart(t, !has_new_grid && plan_suits_grid(plan, best->cells) ? best : &present);
    t->policy.is_over |= step >= t->until || ++t->restarts > MOST_RESTARTS;
    return true;
}

static void print_trials(FILE *log, const tuner *t, int64_t step)
{
    const tuning *policy = &t->policy;
    fprintf(log, "Timed %d decompositions before step %" PRId64 ", which cost about %.2f s:\n",
            policy->trial_count, step, tuning_lost_seconds(policy));
    fprintf(log, "%16s %10s %11s %12s\n", "domains", "FFT ranks", "route", "us/step");
    for (int i = 0; i < policy->trial_count; i++) {
        const tuning_trial *one = &policy->trials[i];
        char grid[48];
        snprintf(grid, sizeof grid, "%d x %d x %d", one->how.cells[0], one->how.cells[1],
                 one->how.cells[2]);
        fprintf(log, "%16s %10d %11s %12.1f%s\n", grid, one->how.fft_ranks,
                decomposition_route_name(&one->how), 1e6 * one->fastest,
                i == policy->best ? "  kept" : "");
    }
    fputc('\n', log);
}

static void end_if_done(tuner *t, int64_t step)
{
    if (t->policy.is_over && !tuner_wants_switch(t)) {
        FILE *log = t->r->log ? *t->r->log : NULL;
        if (log && t->policy.trial_count > 1) {
            print_trials(log, t, step);
        }
        t->is_active = false;
        timers_resume(&t->r->e->timers);
    }
}

void tuner_end_lap(tuner *t, int64_t step, int64_t repeated_steps, const error *own)
{
    const tuning_lap lap = time_lap(t, step, repeated_steps, own);
    if (!follow_replanning(t, step)) {
        judge_lap(t, step, lap);
        ranks_broadcast(t->r->e->ranks, &t->policy, sizeof t->policy);
    }
    end_if_done(t, step);
}

bool tuner_wants_switch(const tuner *t)
{
    if (!t->is_active || t->is_in_lap) {
        return false;
    }
    const decomposition present = decomposition_of(t->r->e);
    decomposition wanted = *tuning_wanted(&t->policy);
    wanted.has_routes = present.has_routes;
    wanted.route = wanted.route == HALO_ROUTE_AUTO ? present.route : wanted.route;
    return !decompositions_are_same(&present, &wanted);
}

bool tuner_switch(tuner *t, int64_t step, error *err)
{
    follow_replanning(t, step);
    if (tuner_wants_switch(t)) {
        const decomposition *wanted = tuning_wanted(&t->policy);
        plan_adopt(t->r->plan, wanted->cells, wanted->fft_ranks);
        t->timed_plan = *t->r->plan;
        t->is_warm = false;
        if (!engine_decompose(t->r->e, wanted->route, err)) {
            return false;
        }
    }
    end_if_done(t, step);
    return true;
}
