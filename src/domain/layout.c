#include "domain/layout.h"

static int rank_at_offset(const domain_layout *layout, const int offset[3])
{
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = layout->cells[axis];
        rank = rank * cells + int_wrap(layout->cell[axis] + offset[axis], cells);
    }
    return rank;
}

int layout_rank_towards(const domain_layout *layout, int bits, int sign)
{
    const int offset[3] = {sign * (bits & 1), sign * (bits >> 1 & 1), sign * (bits >> 2 & 1)};
    return rank_at_offset(layout, offset);
}

static void find_neighbours(domain_layout *layout)
{
    for (int k = 0; k < 27; k++) {
        const int offset[3] = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
        const int rank = rank_at_offset(layout, offset);
        bool known = rank == layout->rank;
        for (int n = 0; n < layout->neighbour_count; n++) {
            known |= layout->neighbours[n] == rank;
        }
        if (!known) {
            layout->neighbours[layout->neighbour_count++] = rank;
        }
    }
}

domain_layout layout_of(const int cells[3], int rank)
{
    domain_layout layout = {
        .cells = {cells[0], cells[1], cells[2]},
        .cell = {rank / (cells[1] * cells[2]), rank / cells[2] % cells[1], rank % cells[2]},
        .rank = rank,
        .ranks = cells[0] * cells[1] * cells[2],
    };
    const int split = (cells[0] > 1) | (cells[1] > 1) << 1 | (cells[2] > 1) << 2;
    for (int bits = 0; bits < MAX_ZONES; bits++) {
        if ((bits & ~split) == 0) {
            layout.zone_bits[layout.zone_count++] = bits;
        }
    }
    find_neighbours(&layout);
    return layout;
}

/* Home and halo together, as a share of the box. A cut across z costs a little more, because it
 * shortens the columns and so adds padding. */
static double held_volume(const periodic_box *box, const int cells[3], float reach)
{
    double volume = cells[2] > 1 ? 1.02 : 1;
    for (int axis = 0; axis < 3; axis++) {
        volume *= cells[axis] > 1 ? 1.0 / cells[axis] + reach / box_height(box, axis) : 1;
    }
    return volume;
}

void layout_choose_cells(const periodic_box *box, int ranks, float reach, float group_radius,
                         int cells[3])
{
    cells[0] = cells[1] = cells[2] = 1;
    double best = INFINITY;
    for (int used = ranks; used > 1 && isinf(best); used--) {
        for (int x = used; x >= 1; x--) {
            for (int y = used % x == 0 ? used / x : 0; y >= 1; y--) {
                const int trial[3] = {x, y, used / x / y};
                if (used / x % y == 0 && layout_has_room(trial, box, reach, group_radius) &&
                    held_volume(box, trial, reach) < best * (1 - 1e-6)) {
                    best = held_volume(box, trial, reach);
                    cells[0] = trial[0];
                    cells[1] = trial[1];
                    cells[2] = trial[2];
                }
            }
        }
    }
}
