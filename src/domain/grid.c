#include "domain/grid.h"

#include "base/memory.h"
#include "domain/balance.h"

#include <stdlib.h>

enum { BINS_PER_LAYER = 256 };

static int equal_depth(const int cells[3], const periodic_box *box, double comm_cutoff, int axis)
{
    return (int)fmin(ceil(comm_cutoff * cells[axis] / box_height(box, axis)), cells[axis] - 1);
}

cell_offset grid_deepest(const int cells[3], const periodic_box *box, double comm_cutoff)
{
    cell_offset deepest;
    for (int axis = 0; axis < 3; axis++) {
        deepest.at[axis] = equal_depth(cells, box, comm_cutoff, axis);
    }
    int zones = grid_zones_of(cells, box, comm_cutoff).count;
    for (int turn = 0; turn < 3 * MAX_ZONES; turn++) {
        int *depth = &deepest.at[turn % 3];
        const int more = zones / (*depth + 1) * (*depth + 2);
        if (*depth < cells[turn % 3] - 1 && more <= MAX_ZONES) {
            zones = more;
            ++*depth;
        }
    }
    return deepest;
}

grid_zones grid_zones_of(const int cells[3], const periodic_box *box, double comm_cutoff)
{
    grid_zones zones = {1, 0};
    for (int axis = 0; axis < 3; axis++) {
        const int depth = equal_depth(cells, box, comm_cutoff, axis);
        zones.count *= depth + 1;
        zones.depth = int_max(zones.depth, depth);
    }
    return zones;
}

/* Cells thinner than the communication cut-off cut the lists into more and shorter ones. A cut
 * across z shortens the columns, and so adds padding. */
double grid_cost(const int cells[3], const periodic_box *box, double comm_cutoff)
{
    const grid_zones zones = grid_zones_of(cells, box, comm_cutoff);
    double volume = (cells[2] > 1 ? 1.02 : 1) * (1 + 0.15 * zones.depth);
    for (int axis = 0; axis < 3; axis++) {
        volume *= cells[axis] > 1 ? 1.0 / cells[axis] + comm_cutoff / box_height(box, axis) : 1;
    }
    return zones.count <= MAX_ZONES ? volume : INFINITY;
}

void grid_choose_cells(const periodic_box *box, int ranks, double comm_cutoff, int cells[3])
{
    cells[0] = cells[1] = cells[2] = 1;
    double best = INFINITY;
    for (int used = ranks; used > 1 && isinf(best); used--) {
        for (int x = used; x >= 1; x--) {
            for (int y = used % x == 0 ? used / x : 0; y >= 1; y--) {
                const int trial[3] = {x, y, used / x / y};
                if (used / x % y == 0 && grid_cost(trial, box, comm_cutoff) < best * (1 - 1e-6)) {
                    best = grid_cost(trial, box, comm_cutoff);
                    cells[0] = trial[0];
                    cells[1] = trial[1];
                    cells[2] = trial[2];
                }
            }
        }
    }
}

float *grid_equal_planes(const int cells[3])
{
    float *planes = memory_alloc((size_t)planes_start(cells, 3), sizeof *planes);
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i <= cells[axis]; i++) {
            planes[planes_start(cells, axis) + i] = (float)i / (float)cells[axis];
        }
    }
    return planes;
}

static void place_at_quantiles(float *planes, int layers, const double *bins, double total,
                               float least_width)
{
    double below = 0;
    for (int i = 1, bin = 0; i < layers; i++) {
        while (below < total * i / layers) {
            below += bins[bin++];
        }
        planes[i] =
            float_max((float)bin / (float)(layers * BINS_PER_LAYER), planes[i - 1] + least_width);
    }
    for (int i = layers - 1; i > 0; i--) {
        planes[i] = float_min(planes[i], planes[i + 1] - least_width);
    }
}

void grid_share_atoms(const int cells[3], float *planes, const periodic_box *box,
                      double comm_cutoff, const vec3 *x, int atom_count)
{
    for (int axis = 0; axis < 3; axis++) {
        const int layers = cells[axis];
        const int bin_count = layers * BINS_PER_LAYER;
        arena pool = {0};
        double *bins = ARENA_NEW(&pool, double, bin_count);
        double *loads = ARENA_NEW(&pool, double, layers);
        for (int i = 0; i < atom_count && layers > 1; i++) {
            const float at = vec3_at(planes_wrap(cells, box, x[i]).fractions, axis);
            const int bin = int_clamp((int)(at * (float)bin_count), 0, bin_count - 1);
            bins[bin]++;
            loads[bin / BINS_PER_LAYER]++;
        }
        if (balance_of(loads, layers) < BALANCE_POOR) {
            place_at_quantiles(planes + planes_start(cells, axis), layers, bins, atom_count,
                               balance_least_width(layers,
                                                   (float)(comm_cutoff / box_height(box, axis)),
                                                   grid_deepest(cells, box, comm_cutoff).at[axis]));
        }
        arena_free(&pool);
    }
}
