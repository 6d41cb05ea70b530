#include "formats/cpt_awh.h"

#include "formats/xdr.h"
#include "model/awh_history.h"

#include <string.h>

enum { LEAST_POINT_BYTES = 11 * 8, LEAST_BIAS_BYTES = 68 + LEAST_POINT_BYTES, BLOCK_BYTES = 84 };

/* The doubles of a point, before and after its count of updates. */
#define BEFORE_UPDATES(p)                                                                          \
    {                                                                                              \
        &(p)->weight, &(p)->covering_weight, &(p)->total_weight, &(p)->reference_weight            \
    }
#define AFTER_UPDATES(p)                                                                           \
    {                                                                                              \
        &(p)->log_histogram, &(p)->visits, &(p)->total_visits                                      \
    }

/* A level has a record for each element of its tensor. Each repeats the forces of its row and its
 * column, and only the last has the level's own numbers. */
enum { RECORD_DOUBLES = 9 };

typedef struct {
    double *values[RECORD_DOUBLES], *index, *element;
} record_view;

static record_view view_record(awh_level *level, awh_level *blank, int dimensions, int row,
                               int column)
{
    awh_level *own = column == dimensions - 1 ? level : blank;
    double *open = level_forces(level);
    double *closed = level_closed_forces(level, dimensions);
    return (record_view){{&own->weight, &own->squares, &open[row], &open[column],
                          &own->closed_weights, &own->closed_squares, &closed[row], &closed[column],
                          &own->length},
                         &own->index,
                         level_covariance(level, dimensions) + awh_tensor_size(row) + column};
}

typedef void (*record_visitor)(void *stream, const record_view *record);

static void visit_records(const awh_history *history, record_visitor visit, void *stream)
{
    const int dimensions = history->dimensions;
    awh_level blank = {0};
    for (int i = 0; i < (int)history->progress->points * AWH_LEVELS; i++) {
        awh_level *level = history_level(history, i / AWH_LEVELS, i % AWH_LEVELS);
        for (int row = 0; row < dimensions; row++) {
            for (int column = 0; column <= row; column++) {
                const record_view record = view_record(level, &blank, dimensions, row, column);
                visit(stream, &record);
            }
        }
    }
}

static void put_each(FILE *out, double *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        xdr_put_double(out, *values[i]);
    }
}

static void put_record(void *out, const record_view *record)
{
    put_each(out, record->values, RECORD_DOUBLES);
    xdr_put_int(out, (int)fmin(fmax(*record->index, INT32_MIN), INT32_MAX));
    xdr_put_double(out, *record->element);
}

static int64_t count_of(double updates)
{
    return (int64_t)fmin(updates, 0x1p62);
}

static void put_bias(FILE *out, const awh_history *history)
{
    const awh_progress *progress = history->progress;
    const int points = (int)progress->points;
    xdr_put_int(out, progress->is_initial != 0);
    xdr_put_int(out, progress->awaits_equilibration != 0);
    xdr_put_double(out, progress->size);
    xdr_put_int(out, points);
    for (awh_point *p = history->points; p < history->points + points; p++) {
        put_each(out, (double *[]){&p->target, &p->free_energy, &p->bias}, 3);
        put_each(out, (double *[])BEFORE_UPDATES(p), 4);
        xdr_put_int64(out, count_of(p->updates));
        put_each(out, (double *[])AFTER_UPDATES(p), 3);
    }
    xdr_put_int(out, (int)progress->umbrella);
    /* The corners of the part of the grid that may have new samples. */
    xdr_put_int(out, 0);
    xdr_put_int(out, points - 1);
    xdr_put_double(out, progress->log_weight);
    xdr_put_double(out, progress->covered_log_weight);
    xdr_put_int64(out, count_of(progress->updates));
    xdr_put_int(out, points);
    xdr_put_int(out, awh_tensor_size(history->dimensions));
    xdr_put_int(out, AWH_LEVELS);
    visit_records(history, put_record, out);
}

static awh_history take_history(double **next)
{
    const awh_progress *progress = (const awh_progress *)*next;
    const awh_history history =
        awh_history_at(*next, (int)progress->points, (int)progress->dimensions);
    *next += awh_history_size((int)progress->points, history.dimensions);
    return history;
}

void cpt_write_awh(FILE *out, const state_section *section)
{
    const double *end = section->values + section->count;
    int count = 0;
    double offset = 0;
    for (double *next = section->values; next < end; count++) {
        offset += take_history(&next).progress->offset;
    }
    xdr_put_int(out, count);
    for (double *next = section->values; next < end;) {
        const awh_history history = take_history(&next);
        put_bias(out, &history);
    }
    xdr_put_double(out, offset);
}

static void read_each(reader *in, double *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        *values[i] = reader_double(in);
    }
}

static void read_record(void *in, const record_view *record)
{
    read_each(in, record->values, RECORD_DOUBLES);
    *record->index = reader_int(in);
    *record->element = reader_double(in);
}

/* Its bias may be minus infinity, and follows from the rest. */
static void read_point(reader *in, bool has_own_weights, awh_point *p)
{
    read_each(in, (double *[]){&p->target, &p->free_energy}, 2);
    reader_skip(in, 1, sizeof(double));
    p->bias = bias_of_point(p);
    read_each(in, (double *[])BEFORE_UPDATES(p), 4);
    p->updates = (double)reader_int64(in);
    read_each(in, (double *[])AFTER_UPDATES(p), 3);
    p->own_weight = has_own_weights ? reader_double(in) : p->total_weight;
}

/* Returns the number of dimensions. */
static int read_friction_sizes(reader *in, int points)
{
    const int tensors = reader_int(in);
    const int size = reader_int(in);
    int dimensions = 1;
    while (dimensions < AWH_MOST_DIMENSIONS && awh_tensor_size(dimensions) != size) {
        dimensions++;
    }
    if (reader_int(in) != AWH_LEVELS || tensors != points || awh_tensor_size(dimensions) != size) {
        reader_fail(in, "its history of AWH does not fit together, so it is damaged");
    }
    reader_has(in, (int64_t)points * AWH_LEVELS * awh_tensor_size(dimensions), BLOCK_BYTES);
    return dimensions;
}

/* Returns its part of the section. `total` counts the points so far. */
static state_section read_bias(reader *in, bool has_own_weights, int *total, arena *pool)
{
    awh_progress progress = {0};
    progress.is_initial = reader_int(in) != 0;
    progress.awaits_equilibration = reader_int(in) != 0;
    progress.size = reader_double(in);
    int count = reader_count(in, LEAST_POINT_BYTES);
    count = reader_within(in, (int64_t)*total + count, MAX_AWH_POINTS, "points of AWH") ? count : 0;
    *total += count;
    awh_point *points = ARENA_NEW(pool, awh_point, count);
    for (int i = 0; i < count; i++) {
        read_point(in, has_own_weights, &points[i]);
    }
    progress.umbrella = reader_int(in);
    reader_skip_ints(in, 2);
    read_each(in, (double *[]){&progress.log_weight, &progress.covered_log_weight}, 2);
    progress.updates = (double)reader_int64(in);
    const int dimensions = read_friction_sizes(in, count);
    count = in->problem ? 0 : count;
    progress.points = count;
    progress.dimensions = dimensions;

    const int size = awh_history_size(count, dimensions);
    const state_section part = {AWH_SECTION, size, ARENA_NEW(pool, double, size)};
    const awh_history history = awh_history_at(part.values, count, dimensions);
    *history.progress = progress;
    memcpy(history.points, points, (size_t)count * sizeof *points);
    visit_records(&history, read_record, in);
    return part;
}

state_section cpt_read_awh(reader *in, bool has_own_weights)
{
    arena pool = {0};
    const int count = reader_count_within(in, LEAST_BIAS_BYTES, MAX_AWH_BIASES, "AWH biases");
    state_section *parts = ARENA_NEW(&pool, state_section, count);
    state_section all = {AWH_SECTION, 0, NULL};
    for (int b = 0, points = 0; b < count; b++) {
        parts[b] = read_bias(in, has_own_weights, &points, &pool);
        all.count += parts[b].count;
    }
    const double offset = reader_double(in);
    double *next = all.values = ARENA_NEW(in->pool, double, all.count);
    for (int b = 0; b < count; next += parts[b++].count) {
        memcpy(next, parts[b].values, (size_t)parts[b].count * sizeof *next);
        ((awh_progress *)next)->offset = b == 0 ? offset : 0;
    }
    arena_free(&pool);
    return all;
}
