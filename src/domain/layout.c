#include "domain/layout.h"

int layout_rank_towards(const domain_layout *layout, cell_offset offset, int sign)
{
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = layout->cells[axis];
        rank = rank * cells + int_wrap(layout->cell[axis] + sign * offset.at[axis], cells);
    }
    return rank;
}

int layout_neighbour_rank(const domain_layout *layout, int neighbour)
{
    cell_offset hops;
    for (int axis = 2, index = neighbour + 1; axis >= 0; axis--) {
        const int span = layout_hop_span(layout, axis);
        hops.at[axis] = index % span - (index % span > span / 2 ? span : 0);
        index /= span;
    }
    return layout_rank_towards(layout, hops, 1);
}

bool layout_widen(domain_layout *layout, const int depth[3], const int hops[3])
{
    domain_layout wider = *layout;
    int ranks_in_range = wider.zone_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        wider.depth[axis] = int_min(depth[axis], layout->cells[axis] - 1);
        wider.hops[axis] = int_min(hops[axis], layout->cells[axis] / 2);
        wider.zone_count *= wider.depth[axis] + 1;
        ranks_in_range *= layout_hop_span(&wider, axis);
    }
    wider.neighbour_count = ranks_in_range - 1;
    const bool fits = wider.zone_count <= MAX_ZONES && wider.neighbour_count <= MAX_NEIGHBOURS;
    *layout = fits ? wider : *layout;
    return fits;
}

domain_layout layout_of(const int cells[3], int rank)
{
    const cell_offset own = layout_cell_of_rank(cells, rank);
    domain_layout layout = {
        .cells = {cells[0], cells[1], cells[2]},
        .cell = {own.at[0], own.at[1], own.at[2]},
        .rank = rank,
        .ranks = cells[0] * cells[1] * cells[2],
    };
    layout_widen(&layout, (int[]){1, 1, 1}, (int[]){1, 1, 1});
    return layout;
}
