#include "forces/awh/user_data.h"

#include "formats/input.h"
#include "formats/xvg_read.h"
#include "options/messages.h"

#include <stdlib.h>
#include <string.h>

/* In kT. Its exponential still fits a double. */
#define LARGEST_PMF 700

/* The distinct values of one column, in rising order and in the grid's units. */
typedef struct {
    int count;
    double *values;
    double reach; /* how far a value stands for others */
} data_axis;

typedef struct {
    const char *path;
    const awh_grid *grid;
    xvg_table table;
    data_axis axes[AWH_MOST_DIMENSIONS];
    int *rows; /* for each combination of the axes' values */
    arena pool;
    error *err;
} data_file;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double coordinate_of(const data_file *file, int row, int d)
{
    const awh_axis *axis = &file->grid->axes[d];
    const double value = xvg_row(&file->table, row)[d] * axis->unit;
    return fabs(value) > axis->period / 2 ? axis_separation(axis, value, 0) : value;
}

/* Half of the widest step, and a little for rounded values. The widest step round a period is the
 * part that the data leave out. */
static double find_reach(const data_axis *data, const awh_axis *axis)
{
    const double *values = data->values;
    double widest =
        axis->period > 0 ? values[0] + axis->period - values[data->count - 1] : INFINITY;
    double second = 0;
    for (int i = 1; i < data->count; i++) {
        second = fmax(second, fmin(widest, values[i] - values[i - 1]));
        widest = fmax(widest, values[i] - values[i - 1]);
    }
    return axis->points == 1 && data->count == 1 ? INFINITY : 0.51 * second;
}

static data_axis collect_axis(data_file *file, int d)
{
    data_axis data = {0, ARENA_NEW(&file->pool, double, file->table.rows), 0};
    for (int row = 0; row < file->table.rows; row++) {
        data.values[row] = coordinate_of(file, row, d);
    }
    qsort(data.values, (size_t)file->table.rows, sizeof *data.values, compare_doubles);
    for (int row = 0; row < file->table.rows; row++) {
        if (row == 0 || data.values[row] != data.values[data.count - 1]) {
            data.values[data.count++] = data.values[row];
        }
    }
    data.reach = find_reach(&data, &file->grid->axes[d]);
    return data;
}

/* The index of the last value that is not above `value`, or 0. */
static int find_below(const data_axis *data, double value)
{
    int low = 0;
    for (int high = data->count; high - low > 1;) {
        const int middle = low + (high - low) / 2;
        *(data->values[middle] <= value ? &low : &high) = middle;
    }
    return low;
}

/* Negative if none is within reach. */
static int find_nearest(const data_axis *data, const awh_axis *axis, double value)
{
    const int below = find_below(data, value);
    const int candidates[] = {below, int_min(below + 1, data->count - 1), 0, data->count - 1};
    int nearest = -1;
    double least = data->reach;
    for (int k = 0; k < LENGTH(candidates); k++) {
        const double distance = fabs(axis_separation(axis, value, data->values[candidates[k]]));
        if (distance < least) {
            least = distance;
            nearest = candidates[k];
        }
    }
    return nearest;
}

/* Rows may come in any order. Of two that a period makes equal, the first counts. */
static bool arrange_rows(data_file *file)
{
    double combinations = 1;
    for (int d = 0; d < file->grid->dimensions; d++) {
        file->axes[d] = collect_axis(file, d);
        combinations *= file->axes[d].count;
    }
    const int count = (int)fmin(combinations, file->table.rows + 1.0);
    int filled = 0;
    file->rows = ARENA_NEW(&file->pool, int, count);
    for (int row = 0; row < file->table.rows && count <= file->table.rows; row++) {
        int place = 0;
        for (int d = 0; d < file->grid->dimensions; d++) {
            place = place * file->axes[d].count +
                    find_below(&file->axes[d], coordinate_of(file, row, d));
        }
        const int earlier = file->rows[place] - 1;
        if (earlier >= 0 && memcmp(xvg_row(&file->table, row), xvg_row(&file->table, earlier),
                                   (size_t)file->grid->dimensions * sizeof(double)) == 0) {
            return error_set(file->err, STATUS_BAD_INPUT,
                             "%s: lines %d and %d are for the same point", file->path,
                             file->table.lines[earlier], file->table.lines[row]);
        }
        file->rows[place] = earlier >= 0 ? earlier + 1 : row + 1;
        filled += earlier < 0;
    }
    return filled == count ||
           error_set(file->err, STATUS_BAD_INPUT,
                     "%s is not a grid: it needs a row for every combination of the values in "
                     "its first %d columns",
                     file->path, file->grid->dimensions);
}

/* Negative after a failure. */
static int row_of_point(const data_file *file, int point)
{
    const awh_place at = grid_place_of_point(file->grid, point);
    int place = 0;
    for (int d = 0; d < file->grid->dimensions; d++) {
        const awh_axis *axis = &file->grid->axes[d];
        const int index = find_nearest(&file->axes[d], axis, at.value[d]);
        if (index < 0) {
            error_set(file->err, STATUS_BAD_INPUT,
                      "%s has no data near %g in dimension %d; it must cover the whole interval",
                      file->path, at.value[d] / axis->unit, d + 1);
            return -1;
        }
        place = place * file->axes[d].count + index;
    }
    return file->rows[place] - 1;
}

static bool fill_points(const data_file *file, int target_column, user_data into)
{
    bool has_target = false;
    for (int point = 0; point < file->grid->points; point++) {
        const int row = row_of_point(file, point);
        if (row < 0) {
            return false;
        }
        into.pmf[point] = xvg_row(&file->table, row)[file->grid->dimensions];
        into.priors[point] = xvg_row(&file->table, row)[target_column];
        has_target |= into.priors[point] > 0;
        if (fabs(into.pmf[point]) > LARGEST_PMF || into.priors[point] < 0) {
            return error_set(file->err, STATUS_BAD_INPUT,
                             "%s, line %d: the PMF, %g, must be within %d kT of 0, and the target, "
                             "%g, must not be negative",
                             file->path, file->table.lines[row], into.pmf[point], LARGEST_PMF,
                             into.priors[point]);
        }
    }
    return has_target || error_set(file->err, STATUS_BAD_INPUT,
                                   "%s: the target, in column %d, is 0 in the whole interval",
                                   file->path, target_column + 1);
}

/* gmx awh -more puts three columns between the PMF and the target. */
static bool use_table(data_file *file, user_data into)
{
    const int dimensions = file->grid->dimensions;
    const int columns = file->table.columns;
    if (columns != dimensions + 2 && columns < dimensions + 5) {
        return error_set(file->err, STATUS_BAD_INPUT,
                         "%s has %d columns, but AWH needs %d: each coordinate, the PMF in kT and "
                         "the target. It also takes what gmx awh -more -kt writes",
                         file->path, columns, dimensions + 2);
    }
    return arrange_rows(file) &&
           fill_points(file, dimensions + (columns == dimensions + 2 ? 1 : 4), into);
}

bool user_data_read(const char *path, const awh_grid *grid, const run_options *options,
                    user_data into, error *err)
{
    data_file file = {path, grid, .err = err};
    input_file bytes;
    const bool ok = input_open(&bytes, path, err) &&
                    xvg_parse(bytes.data, bytes.size, path, &file.pool, &file.table, err) &&
                    use_table(&file, into);
    if (ok && strstr(file.table.y_label, "kJ/mol")) {
        message_send(options, SUNDOG_WARNING,
                     "WARNING: %s is labelled in kJ/mol, but as in GROMACS its PMF is taken to be "
                     "in kT. gmx awh -kt writes that unit.\n",
                     path);
    }
    input_close(&bytes);
    arena_free(&file.pool);
    return ok;
}
