#include "forces/awh/sharing.h"

typedef struct pooled_step {
    int64_t step;
    const replica *group;
    struct pooled_step *older;
    double values[];
} pooled_step;

/* The pooled numbers are a fingerprint of the bias, these for each point, its friction, and a
 * number for each mark. */
enum { POOL_WEIGHT, POOL_VISITS, POOL_HISTOGRAM, POOL_OWN_WEIGHT, POOL_FRICTION };

/* The host's copy of what a meeting changes. */
typedef struct {
    const host_bias *b;
    int points, tensor;
    awh_point *point;
    double *friction;
    axis_mark *marks;
} bias_copy;

static size_t row_start(const bias_copy *own, int point)
{
    return 1 + (size_t)point * (size_t)(POOL_FRICTION + own->tensor);
}

static void transfer(const bias_copy *own, backend *device, pooling what, bool is_upload)
{
    const bias_tables *t = &own->b->on_device;
    const struct {
        void *here, *there;
        size_t bytes;
        bool is_needed;
    } arrays[] = {
        {own->point, t->history.points, (size_t)own->points * sizeof(awh_point), true},
        {own->marks, t->marks, (size_t)t->mark_count * sizeof(axis_mark), what.updates},
        {own->friction, t->friction, (size_t)(own->points * own->tensor) * sizeof(double),
         what.needs_friction},
    };
    for (int i = 0; i < LENGTH(arrays); i++) {
        if (arrays[i].is_needed && is_upload) {
            device->upload(device, arrays[i].there, arrays[i].here, arrays[i].bytes);
        } else if (arrays[i].is_needed) {
            device->download(device, arrays[i].here, arrays[i].there, arrays[i].bytes);
        }
    }
}

/* A walker covers an index only if it has visited all that is wanted within the radius of it. So
 * walkers that each sit still do not cover a grid between them. Two rounds in each direction find
 * the nearest gap, across a period too. */
static void offer_covering(const awh_axis *axis, int radius, const axis_mark *marks,
                           double *covered)
{
    const int skipped = int_max(axis->period_points - axis->points, 0);
    for (int i = 0; i < axis->points; i++) {
        covered[i] = 1;
    }
    for (int backwards = 0; backwards < 2; backwards++) {
        double distance = INFINITY;
        for (int turn = 0; turn < (axis->period_points > 0 ? 2 : 1); turn++, distance += skipped) {
            for (int k = 0; k < axis->points; k++) {
                const int i = backwards ? axis->points - 1 - k : k;
                distance = marks[i].is_wanted > marks[i].is_visited ? 0 : distance + 1;
                covered[i] = distance > radius ? covered[i] : 0;
            }
        }
    }
}

static double fingerprint(const bias_copy *own)
{
    double sum = 0;
    for (int i = 0; i < own->points; i++) {
        sum += own->point[i].target * (own->point[i].bias + 1) * (1 + (double)i / own->points);
    }
    return sum;
}

/* The histogram is taken relative to the free energy, which keeps its exponential in range. */
static void make_offer(const bias_copy *own, double *values)
{
    const awh_grid *grid = &own->b->on_device.grid;
    values[0] = fingerprint(own);
    for (int i = 0; i < own->points; i++) {
        const awh_point *point = &own->point[i];
        double *row = values + row_start(own, i);
        row[POOL_WEIGHT] = point->weight;
        row[POOL_VISITS] = point->visits;
        row[POOL_HISTOGRAM] = exp(fmin(fmax(point->log_histogram + point->free_energy, -690), 690));
        row[POOL_OWN_WEIGHT] = point->own_weight;
        for (int k = 0; k < own->tensor; k++) {
            row[POOL_FRICTION + k] = point->own_weight * own->friction[i * own->tensor + k];
        }
    }
    for (int d = 0, first = 0; d < grid->dimensions; first += grid->axes[d++].points) {
        offer_covering(&grid->axes[d], own->b->cover_radius[d], own->marks + first,
                       values + row_start(own, own->points) + first);
    }
}

/* Each walker goes on with an equal share of the histogram. */
static void take_pool(const bias_copy *own, const double *values, pooling what)
{
    for (int i = 0; i < own->points; i++) {
        awh_point *point = &own->point[i];
        const double *row = values + row_start(own, i);
        if (what.updates && point->target > 0) {
            point->weight = row[POOL_WEIGHT];
            point->visits = row[POOL_VISITS];
            point->log_histogram = log(row[POOL_HISTOGRAM] / own->b->walkers) - point->free_energy;
        }
        for (int k = 0; k < own->tensor; k++) {
            own->friction[i * own->tensor + k] =
                row[POOL_OWN_WEIGHT] > 0 ? row[POOL_FRICTION + k] / row[POOL_OWN_WEIGHT] : 0;
        }
    }
    for (int i = 0; i < own->b->on_device.mark_count; i++) {
        own->marks[i] = (axis_mark){true, values[row_start(own, own->points) + (size_t)i] > 0};
    }
}

static void forget_before(pool_journal *journal, int64_t step)
{
    pooled_step **link = &journal->newest;
    while (*link && (*link)->step >= step) {
        link = &(*link)->older;
    }
    while (*link) {
        pooled_step *old = *link;
        *link = old->older;
        memory_free(old);
    }
}

void sharing_forget(pool_journal *journal)
{
    forget_before(journal, INT64_MAX);
}

/* NULL if another walker has ended. */
static const double *find_pool(pool_journal *journal, const bias_copy *own, const engine *e,
                               int64_t step, error *err)
{
    for (const pooled_step *entry = journal->newest; entry; entry = entry->older) {
        if (entry->step == step && entry->group == own->b->group) {
            return entry->values;
        }
    }
    const size_t count = row_start(own, own->points) + (size_t)own->b->on_device.mark_count;
    pooled_step *entry = memory_alloc(1, sizeof *entry + count * sizeof(double));
    *entry = (pooled_step){step, own->b->group, journal->newest};
    journal->newest = entry;
    make_offer(own, entry->values);
    return replicas_sum(own->b->group, e->ranks, e->device, entry->values, (int)count, err)
               ? entry->values
               : NULL;
}

static void pool_bias(pool_journal *journal, const host_bias *b, engine *e, pooling what,
                      error *err)
{
    const bias_tables *t = &b->on_device;
    const int tensor = awh_tensor_size(t->grid.dimensions);
    arena pool = {0};
    const bias_copy own = {b,
                           t->grid.points,
                           tensor,
                           ARENA_NEW(&pool, awh_point, t->grid.points),
                           ARENA_NEW(&pool, double, t->grid.points *tensor),
                           ARENA_NEW(&pool, axis_mark, t->mark_count)};
    transfer(&own, e->device, what, false);
    const double *values = find_pool(journal, &own, e, what.step, err);
    if (!values) {
        arena_free(&pool);
        return;
    }
    const double mean = values[0] / b->walkers;
    if (!journal->has_compared && engine_check(e, err) &&
        fabs(fingerprint(&own) - mean) > 1e-9 * (1 + fabs(mean))) {
        error_set(err, STATUS_BAD_INPUT,
                  "the walkers of share-group %d start with different biases; give them the same "
                  "-awh data, or checkpoints of the same shared run",
                  b->group->share_group);
    }
    take_pool(&own, values, what);
    transfer(&own, e->device, what, true);
    arena_free(&pool);
}

/* A walker that fails must still take part for its other groups. */
bool sharing_pool(pool_journal *journal, const host_bias *biases, int count, const replica *walkers,
                  int walker_count, engine *e, pooling what, error *err)
{
    forget_before(journal, engine_searched_step(e));
    for (int g = 0; g < walker_count; g++) {
        for (const host_bias *b = biases; b < biases + count; b++) {
            if (b->group == &walkers[g]) {
                pool_bias(journal, b, e, what, err);
            }
        }
    }
    journal->has_compared = true;
    return ranks_agree(e->ranks, err);
}
