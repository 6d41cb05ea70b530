#include "forces/awh/start.h"

#include "base/path.h"
#include "forces/awh/target.h"
#include "forces/awh/user_data.h"
#include "forces/awh/weights.h"

#include <string.h>

/* Collective. As in GROMACS, the files of several biases are numbered from 0. */
static user_data find_user_data(const setup *at, int index, const awh_grid *grid, arena *pool)
{
    const awh_settings *awh = &at->sys->settings.awh;
    const awh_bias *given = &awh->biases[index];
    double *values = ARENA_NEW(pool, double, 2 * grid->points);
    const user_data data = {values, values + grid->points};
    for (int i = 0; i < grid->points; i++) {
        data.priors[i] = 1;
    }
    if (given->has_user_data && at->e->ranks->rank == 0) {
        const char *number = awh->bias_count > 1 ? arena_printf(pool, "%d", index) : "";
        user_data_read(path_with_suffix(pool, at->options->awh_data, number), grid, at->options,
                       data, at->err);
    }
    if (given->has_user_data) {
        ranks_broadcast(at->e->ranks, values, 2 * (size_t)grid->points * sizeof *values);
    }
    return data;
}

/* The grid has all lambda states, but those outside the interval get no target. */
static void keep_to_lambda_interval(const setup *at, int index, const awh_grid *grid,
                                    double *priors)
{
    const awh_dimension *given = at->sys->settings.awh.biases[index].dimensions;
    bool has_target = false;
    for (int i = 0; i < grid->points; i++) {
        const awh_place place = grid_place_of_point(grid, i);
        for (int d = 0; d < grid->dimensions; d++) {
            const bool is_outside =
                place.index[d] < given[d].start || place.index[d] > given[d].end;
            priors[i] = grid->axes[d].is_lambda && is_outside ? 0 : priors[i];
        }
        has_target |= priors[i] > 0;
    }
    if (!has_target) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "AWH bias %d has no lambda state with a target in its interval", index + 1);
    }
}

/* The free energy of an umbrella is the PMF, convolved with it. */
static void guess_free_energies(const awh_grid *grid, const double *pmf, awh_point *points)
{
    for (int i = 0; i < grid->points; i++) {
        points[i].bias = points[i].log_histogram = -pmf[i];
    }
    for (int i = 0; i < grid->points; i++) {
        points[i].free_energy = -convolved_bias(grid, points, i);
    }
}

static void set_targets(const host_bias *b, const double *priors, awh_point *points)
{
    const int count = b->on_device.grid.points;
    double lowest = INFINITY;
    for (int i = 0; i < count; i++) {
        lowest = priors[i] > 0 ? fmin(lowest, points[i].free_energy) : lowest;
    }
    double total = 0;
    for (int i = 0; i < count; i++) {
        points[i].reference_weight = 1;
        points[i].target =
            priors[i] > 0 ? priors[i] * target_weight(&b->on_device.rules, &points[i], lowest) : 0;
        total += points[i].target;
    }
    for (int i = 0; i < count; i++) {
        points[i].target /= total;
        points[i].bias = bias_of_point(&points[i]);
        points[i].reference_weight = b->initial_size * points[i].target;
    }
}

/* The guess of the PMF counts for as many samples as the reference histogram has. */
static void weigh_guess(const host_bias *b, awh_point *points)
{
    const int count = b->on_device.grid.points;
    double of_umbrellas = NO_LOG_WEIGHT;
    double of_histogram = NO_LOG_WEIGHT;
    for (int i = 0; i < count; i++) {
        if (points[i].target > 0) {
            of_umbrellas = log_of_sum(of_umbrellas, -points[i].free_energy);
            of_histogram = log_of_sum(of_histogram, points[i].log_histogram);
        }
    }
    const double shift = log(b->initial_size / b->walkers) + of_umbrellas - of_histogram;
    for (int i = 0; i < count; i++) {
        points[i].log_histogram += points[i].target > 0 ? shift : 0;
    }
}

static void start_afresh(const run_settings *s, const awh_bias *given, const host_bias *b,
                         user_data data, const awh_history *history)
{
    const awh_grid *grid = &b->on_device.grid;
    double values[AWH_MOST_DIMENSIONS] = {0};
    for (int d = 0; d < grid->dimensions; d++) {
        values[d] = grid->axes[d].is_lambda
                        ? s->free_energy.initial_state
                        : given->dimensions[d].initial_value * grid->axes[d].unit;
    }
    *history->progress = (awh_progress){grid->points,
                                        grid->dimensions,
                                        .size = b->initial_size,
                                        .is_initial = given->growth != AWH_GROWTH_LINEAR,
                                        .awaits_equilibration = given->equilibrates_histogram,
                                        .umbrella = grid_place_of_values(grid, values).point};
    if (given->has_user_data) {
        guess_free_energies(grid, data.pmf, history->points);
    }
    set_targets(b, data.priors, history->points);
    weigh_guess(b, history->points);
    for (int i = 0; i < grid->points; i++) {
        for (int k = 0; k < AWH_LEVELS; k++) {
            *history_level(history, i, k) =
                (awh_level){ldexp(s->awh.sample_interval * s->dt, k), .index = -1};
        }
    }
}

/* Gives a point the updates without samples that GROMACS has put off. It does so only while the
 * target stays the same. */
static void catch_up(const bias_rules *rules, const awh_progress *progress, awh_point *point)
{
    const double missed = progress->updates - point->updates;
    const double expected = rules->update_weight * point->target;
    if (missed > 0 && point->target > 0) {
        if (progress->is_initial != 0) {
            point->free_energy += missed * log1p(expected / point->reference_weight);
            point->log_histogram -= missed * log1p(rules->update_weight / progress->size);
        } else {
            point->free_energy += log1p(missed * expected / point->reference_weight);
            point->reference_weight += missed * expected;
        }
        point->bias = bias_of_point(point);
    }
    point->updates = progress->updates;
}

/* Returns what is wrong with it, or NULL. */
static const char *take_up(const host_bias *b, const awh_history *history, arena *pool)
{
    const bias_tables *t = &b->on_device;
    const awh_progress *progress = history->progress;
    if (progress->points != t->grid.points || progress->dimensions != t->grid.dimensions) {
        return "has another grid";
    }
    bool is_sound = progress->umbrella >= 0 && progress->umbrella < t->grid.points &&
                    progress->size > 0 && progress->updates >= 0;
    double samples = 0;
    for (int i = 0; i < t->grid.points; i++) {
        awh_point *point = &history->points[i];
        catch_up(&t->rules, progress, point);
        samples += point->total_weight;
        is_sound &= point->target == 0 || (point->target > 0 && point->reference_weight > 0);
        is_sound &= isfinite(point->bias) && history_level(history, i, 0)->length > 0;
    }
    const double expected = progress->updates * t->rules.update_weight;
    return !is_sound ? "is damaged"
           : fabs(samples - expected) > 0.5 + 1e-6 * expected
               ? arena_printf(pool,
                              "had %.0f samples in each update, from all its walkers, and this "
                              "run has %.0f",
                              samples / fmax(progress->updates, 1), t->rules.update_weight)
               : NULL;
}

/* So that no energy file gets results on two grids. */
static void fix_grids(const setup *at, const host_bias *biases, arena *pool)
{
    const int count = at->sys->settings.awh.bias_count * AWH_MOST_DIMENSIONS;
    double *values = ARENA_NEW(pool, double, 3 * count);
    for (int i = 0; i < count; i++) {
        const awh_axis *axis =
            &biases[i / AWH_MOST_DIMENSIONS].on_device.grid.axes[i % AWH_MOST_DIMENSIONS];
        values[3 * i] = (float)axis->origin;
        values[3 * i + 1] = (float)axis->spacing;
        values[3 * i + 2] = (float)axis->stiffness;
    }
    setup_file_layout(at, "AWH grids", values, 3 * count);
}

/* The history has these worked into it, and would go on as if they had not changed. */
static void fix_rules(const setup *at, arena *pool)
{
    enum { EACH = 4 + 2 * AWH_MOST_DIMENSIONS };
    static const char name[] = "AWH rules";
    const awh_settings *awh = &at->sys->settings.awh;
    const int count = EACH * awh->bias_count;
    double(*values)[EACH] = arena_alloc(pool, (size_t)awh->bias_count, sizeof *values);
    for (int i = 0; i < awh->bias_count; i++) {
        const awh_bias *bias = &awh->biases[i];
        const double rules[] = {awh->sample_interval, bias->target, bias->scales_target_by_metric,
                                bias->has_user_data};
        memcpy(values[i], rules, sizeof rules);
        for (int d = 0; d < bias->dimension_count; d++) {
            const awh_dimension *axis = &bias->dimensions[d];
            values[i][4 + 2 * d] = axis->provider == AWH_FROM_LAMBDA ? axis->start : 0;
            values[i][5 + 2 * d] = axis->provider == AWH_FROM_LAMBDA ? axis->end : 0;
        }
    }
    const state_section *saved = state_find_section(at->origin, name);
    if (saved && (saved->count != count ||
                  memcmp(saved->values, values, (size_t)count * sizeof(double)) != 0)) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "cannot resume from %s: its AWH has another awh-nstsample, target or range of "
                  "lambda states",
                  at->options->checkpoint_in);
    }
    setup_file_layout(at, name, (const double *)values, count);
}

static awh_history take_history(double **next, const host_bias *b)
{
    const awh_grid *grid = &b->on_device.grid;
    const awh_history history = awh_history_at(*next, grid->points, grid->dimensions);
    *next += awh_history_size(grid->points, grid->dimensions);
    return history;
}

void biases_start(const setup *at, host_bias *biases)
{
    const run_settings *s = &at->sys->settings;
    arena pool = {0};
    int size = 0;
    for (const host_bias *b = biases; b < biases + s->awh.bias_count; b++) {
        size += awh_history_size(b->on_device.grid.points, b->on_device.grid.dimensions);
    }
    const state_section *saved = state_find_section(at->origin, AWH_SECTION);
    const bool resumes = saved && saved->count == size;
    double *values = resumes ? arena_extend(&pool, saved->values, (size_t)size, 0, sizeof(double))
                             : ARENA_NEW(&pool, double, size);
    double *next = values;
    for (int i = 0; i < s->awh.bias_count; i++) {
        bias_tables *t = &biases[i].on_device;
        const awh_history history = take_history(&next, &biases[i]);
        const user_data data = find_user_data(at, i, &t->grid, &pool);
        keep_to_lambda_interval(at, i, &t->grid, data.priors);
        t->priors = setup_upload(at, data.priors, (size_t)t->grid.points * sizeof(double));
        const char *flaw = resumes ? take_up(&biases[i], &history, &pool)
                           : saved ? "has another grid, or another bias has"
                                   : NULL;
        if (flaw) {
            error_set(at->err, STATUS_BAD_INPUT, "cannot resume from %s: its AWH bias %d %s",
                      at->options->checkpoint_in, i + 1, flaw);
        } else if (!resumes) {
            start_afresh(s, &s->awh.biases[i], &biases[i], data, &history);
        }
    }
    next = setup_state(at, AWH_SECTION, values, size);
    at->e->device->upload(at->e->device, next, values, (size_t)size * sizeof *values);
    for (int i = 0; i < s->awh.bias_count; i++) {
        biases[i].on_device.history = take_history(&next, &biases[i]);
    }
    fix_grids(at, biases, &pool);
    fix_rules(at, &pool);
    arena_free(&pool);
}
