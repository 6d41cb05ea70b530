/* The samples as blocks of the energy file, which gmx bar and gmx energy -odh read. A header is
 * followed by a block for each series: its samples, or their histograms. */
#include "forces/alchemy/dhdl.h"

#include <float.h>

/* A copy of an array, as a list. */
#define LIST_OF(pool, type, count, ...)                                                            \
    ((edr_list){type, count, arena_extend(pool, __VA_ARGS__, 1, 0, sizeof(__VA_ARGS__))})

static edr_block block_of(int id, int count, const edr_list *lists, arena *pool)
{
    return (edr_block){id, count, arena_extend(pool, lists, (size_t)count, 0, sizeof *lists)};
}

static bool take(const void *self, const energy_record *record, float *values)
{
    const dhdl_layout *layout = self;
    const bool is_due = dhdl_is_due(layout, record->step);
    for (int k = 0; k < layout->count && is_due; k++) {
        values[k] = (float)fmax(fmin(dhdl_value(layout, k, record), FLT_MAX), -FLT_MAX);
    }
    return is_due;
}

/* Stores the separate components of a state, and returns their number. */
static int list_state(const free_energy_settings *fep, int state, double *values)
{
    int count = 0;
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        if (fep->dhdl.is_separate[c]) {
            values[count++] = fep->lambdas[c][state];
        }
    }
    return count;
}

static edr_block header_block(const run_settings *s, double start_time, arena *pool)
{
    enum { LEADING_REALS = 5, LEADING_INTS = 2 };
    const free_energy_settings *fep = &s->free_energy;
    double reals[LEADING_REALS + LAMBDA_COMPONENTS] = {
        fmax(s->constant_temperature, 0), start_time, s->dt * fep->dhdl.interval,
        fep->initial_lambda, fep->lambda_per_step * fep->dhdl.interval};
    const int count =
        fep->initial_lambda < 0 ? list_state(fep, fep->initial_state, reals + LEADING_REALS) : 0;
    int32_t ints[LEADING_INTS + LAMBDA_COMPONENTS] = {fep->initial_state, count};
    for (int c = 0, at = LEADING_INTS; c < LAMBDA_COMPONENTS; c++) {
        if (fep->dhdl.is_separate[c]) {
            ints[at++] = c;
        }
    }
    const edr_list lists[] = {LIST_OF(pool, EDR_DOUBLES, LEADING_REALS + count, reals),
                              LIST_OF(pool, EDR_INTS, LEADING_INTS + count, ints)};
    return block_of(EDR_BLOCK_DH_HEADER, count > 0 ? 2 : 1, lists, pool);
}

/* What a block says of its series. */
typedef struct {
    series_kind kind;
    int derivative; /* counts the separate components */
    int lambda_count;
    double lambdas[LAMBDA_COMPONENTS];
    int count;
    float *values;
} series_block;

static series_block gather_series(const dhdl_layout *layout, int index, const edr_samples *samples,
                                  arena *pool)
{
    const free_energy_settings *fep = &layout->settings->free_energy;
    const dhdl_series *series = &layout->series[index];
    series_block found = {series->kind, .count = samples->count,
                          ARENA_NEW(pool, float, samples->count)};
    if (series->kind == SERIES_FOREIGN) {
        found.lambda_count = list_state(fep, series->index, found.lambdas);
    } else if (series->kind == SERIES_SLOPE) {
        found.derivative = index - (layout->series[0].kind == SERIES_ENERGY);
        found.lambdas[found.lambda_count++] = fep->initial_lambda;
    }
    for (int i = 0; i < samples->count; i++) {
        found.values[i] = samples->values[(size_t)i * (size_t)samples->series + (size_t)index];
    }
    return found;
}

static edr_block sample_block(const series_block *series, arena *pool)
{
    const int32_t kind[] = {(int32_t)series->kind, series->derivative};
    const edr_list lists[] = {LIST_OF(pool, EDR_INTS, 2, kind),
                              LIST_OF(pool, EDR_DOUBLES, series->lambda_count, series->lambdas),
                              {EDR_FLOATS, series->count, series->values}};
    return block_of(EDR_BLOCK_DH_SAMPLES, LENGTH(lists), lists, pool);
}

/* Of the samples times `sign`. It starts at the lowest, which matter most, and the last bin takes
 * all that are beyond it. An empty bin at the end says that there were none. */
static edr_list histogram(const dhdl_settings *dhdl, const series_block *series, double sign,
                          int64_t *start, arena *pool)
{
    const double farthest = 1e18; /* bins */
    double lowest = farthest;
    for (int i = 0; i < series->count; i++) {
        const double bin = floor(sign * series->values[i] / dhdl->histogram_spacing);
        lowest = bin < lowest ? bin : lowest; /* with fmin, GCC 12 for Arm crashes */
    }
    *start = (int64_t)fmax(lowest, -farthest);
    int32_t *bins = ARENA_NEW(pool, int32_t, dhdl->histogram_size);
    int used = 0;
    for (int i = 0; i < series->count; i++) {
        const double place = sign * series->values[i] / dhdl->histogram_spacing - (double)*start;
        const int bin = (int)fmin(fmax(place, 0), dhdl->histogram_size - 1);
        bins[bin]++;
        used = int_max(used, bin + 1);
    }
    return (edr_list){EDR_INTS, int_min(used + 1, dhdl->histogram_size), bins};
}

/* A derivative serves both directions, so if it does not fit it gets a second, reversed histogram.
 * As in GROMACS, the first component is left without.
 */
static edr_block histogram_block(const dhdl_settings *dhdl, const series_block *series, arena *pool)
{
    edr_list lists[4];
    int64_t numbers[5] = {0, series->kind};
    int count = 0;
    for (bool is_needed = series->count > 1; is_needed; count++) {
        const edr_list bins = histogram(dhdl, series, count ? -1 : 1, &numbers[2 + count], pool);
        lists[2 + count] = bins;
        is_needed = count == 0 && series->derivative > 0 &&
                    ((const int32_t *)bins.values)[bins.count - 1] > 0;
    }
    numbers[0] = count;
    numbers[2 + count] = series->derivative;
    const int listed = series->lambda_count > 1 ? series->lambda_count : 0;
    double reals[2 + LAMBDA_COMPONENTS] = {series->lambda_count == 1 ? series->lambdas[0] : -1,
                                           dhdl->histogram_spacing};
    for (int k = 0; k < listed; k++) {
        reals[2 + k] = series->lambdas[k];
    }
    lists[0] = LIST_OF(pool, EDR_DOUBLES, 2 + listed, reals);
    lists[1] = LIST_OF(pool, EDR_WIDE_INTS, 3 + count, numbers);
    return block_of(EDR_BLOCK_DH_HISTOGRAM, 2 + count, lists, pool);
}

/* As in GROMACS, a single sample waits for the next histogram. */
static bool describe(const void *self, const edr_samples *samples, edr_frame *fr, arena *pool)
{
    const dhdl_layout *layout = self;
    const dhdl_settings *dhdl = &layout->settings->free_energy.dhdl;
    const bool bins = dhdl->histogram_size > 0 && dhdl->histogram_spacing >= 10 * FLT_EPSILON;
    edr_block *blocks = ARENA_NEW(pool, edr_block, 1 + layout->count);
    blocks[0] = header_block(layout->settings, samples->start_time, pool);
    for (int k = 0; k < layout->count; k++) {
        const series_block series = gather_series(layout, k, samples, pool);
        blocks[1 + k] = bins ? histogram_block(dhdl, &series, pool) : sample_block(&series, pool);
    }
    fr->block_count = 1 + layout->count;
    fr->blocks = blocks;
    return !bins || samples->count > 1;
}

declared_samples dhdl_blocks(const dhdl_layout *layout)
{
    return (declared_samples){layout->count, layout, take, describe};
}
