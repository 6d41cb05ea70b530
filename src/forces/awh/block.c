/* Each bias has a list of three numbers about itself, and then lists of a number for each point:
 * its coordinates, the PMF, the bias, three distributions, the friction's volume and its tensor. */
#include "forces/awh/block.h"

#include "forces/awh/friction.h"

enum { PLAIN_LISTS = 7 };

typedef struct {
    const awh_grid *grid;
    const double *columns; /* of the report */
    edr_list *next;
    arena *pool;
} list_writer;

static int count_lists(const awh_grid *grid)
{
    return PLAIN_LISTS + grid->dimensions + awh_tensor_size(grid->dimensions);
}

static const double *column(const list_writer *w, int which)
{
    return w->columns + which * w->grid->points;
}

static float *add_list(list_writer *w, int count)
{
    float *values = ARENA_NEW(w->pool, float, count);
    *w->next++ = (edr_list){EDR_FLOATS, count, values};
    return values;
}

static void add_coordinates(list_writer *w, int d)
{
    float *values = add_list(w, w->grid->points);
    for (int i = 0; i < w->grid->points; i++) {
        values[i] = (float)(grid_place_of_point(w->grid, i).value[d] / w->grid->axes[d].unit);
    }
}

/* Its lowest is 0, and so are the points without a target. */
static void add_energy(list_writer *w, const double *energies)
{
    const double *target = column(w, REPORT_TARGET);
    float *values = add_list(w, w->grid->points);
    double lowest = INFINITY;
    for (int i = 0; i < w->grid->points; i++) {
        lowest = target[i] > 0 ? fmin(lowest, energies[i]) : lowest;
    }
    for (int i = 0; i < w->grid->points; i++) {
        values[i] = target[i] > 0 ? (float)(energies[i] - lowest) : 0;
    }
}

/* Its mean is 1, unless it is empty. */
static void add_distribution(list_writer *w, const double *weights)
{
    float *values = add_list(w, w->grid->points);
    double total = 0;
    for (int i = 0; i < w->grid->points; i++) {
        total += weights[i];
    }
    for (int i = 0; i < w->grid->points && total > 0; i++) {
        values[i] = (float)(weights[i] / total * w->grid->points);
    }
}

/* Samples that no update has taken up yet count only for the volume, as in GROMACS. */
static void add_friction(list_writer *w)
{
    const int size = awh_tensor_size(w->grid->dimensions);
    double *volumes = ARENA_NEW(w->pool, double, w->grid->points);
    for (int i = 0; i < w->grid->points; i++) {
        double tensor[AWH_MOST_DIMENSIONS * AWH_MOST_DIMENSIONS] = {0};
        for (int k = 0; k < size; k++) {
            tensor[k] = column(w, REPORT_FRICTION + k)[i];
        }
        volumes[i] = friction_volume(tensor, w->grid->dimensions);
    }
    add_distribution(w, volumes);
    for (int k = 0; k < size; k++) {
        float *values = add_list(w, w->grid->points);
        for (int i = 0; i < w->grid->points; i++) {
            values[i] =
                column(w, REPORT_WEIGHT)[i] > 0 ? (float)column(w, REPORT_FRICTION + k)[i] : 0;
        }
    }
}

static void add_bias(list_writer *w, const host_bias *b, const awh_progress *progress)
{
    float *about = add_list(w, 3);
    about[0] = (float)count_lists(w->grid);
    about[1] = (float)(b->initial_error * sqrt(b->initial_size / progress->size));
    about[2] = (float)progress->log_weight;
    for (int d = 0; d < w->grid->dimensions; d++) {
        add_coordinates(w, d);
    }
    add_energy(w, column(w, REPORT_PMF));
    add_energy(w, column(w, REPORT_BIAS));
    add_distribution(w, column(w, REPORT_VISITS));
    add_distribution(w, column(w, REPORT_WEIGHT));
    add_distribution(w, column(w, REPORT_TARGET));
    add_friction(w);
}

edr_block biases_block(const host_bias *biases, int count, backend *device, arena *pool)
{
    int list_count = 0;
    for (const host_bias *b = biases; b < biases + count; b++) {
        list_count += count_lists(&b->on_device.grid);
    }
    edr_list *lists = ARENA_NEW(pool, edr_list, list_count);
    list_writer w = {.next = lists, .pool = pool};
    for (const host_bias *b = biases; b < biases + count; b++) {
        double *report = ARENA_NEW(pool, double, bias_report_size(b));
        device->download(device, report, b->on_device.report,
                         (size_t)bias_report_size(b) * sizeof *report);
        w.grid = &b->on_device.grid;
        w.columns = report + DOUBLES_IN(awh_progress);
        add_bias(&w, b, (const awh_progress *)report);
    }
    return (edr_block){EDR_BLOCK_AWH, list_count, lists};
}
