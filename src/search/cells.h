/* The start of a search: the planes move by the ranks' loads, and then the zones, the columns and
 * the PME brick must suit them and the box. Every rank comes to the same planes and depths. */
#ifndef SUNDOG_SEARCH_CELLS_H
#define SUNDOG_SEARCH_CELLS_H

#include "core/access.h"
#include "domain/balance.h"

/* How far apart the anchors of groups that interact can be, as a fraction along an axis. */
STAGE_CODE float anchor_cutoff(const local_system *s, int axis)
{
    return (s->state->comm_cutoff + 2 * s->group_radius) / box_height(&s->state->box, axis);
}

/* Once. Gives this rank's load since the last time to its three layers, to be summed over the
 * ranks. A layer is numbered like the plane below it. */
STAGE_CODE void stage_weigh(const local_system *s, int index, stage_context context)
{
    const domain_layout *layout = &s->layout;
    const uint64_t load = s->timers->of[TIMED_STEPS].load;
    for (int i = 0; i < planes_most(layout->ranks); i++) {
        s->loads[i] = 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        s->loads[planes_start(layout->cells, axis) + layout->cell[axis]] =
            (double)(load - s->timers->weighed);
    }
    s->timers->weighed = load;
    (void)index;
    (void)context;
}

/* Once. */
STAGE_CODE void stage_balance(const local_system *s, int index, stage_context context)
{
    const int *cells = s->layout.cells;
    unsigned moving = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double *loads = s->loads + planes_start(cells, axis);
        const bool was_moving = s->state->moving_axes >> axis & 1;
        const bool is_off =
            balance_of(loads, cells[axis]) < (was_moving ? BALANCE_GOOD : BALANCE_POOR);
        moving |= (unsigned)is_off << axis;
        if (is_off || s->always_balances) {
            balance_move(
                s->planes + planes_start(cells, axis), cells[axis], loads,
                balance_least_width(cells[axis], anchor_cutoff(s, axis), s->deepest.at[axis]));
        }
    }
    s->state->moving_axes = moving;
    (void)index;
    (void)context;
}

STAGE_CODE void survey_depths(const local_system *s)
{
    const int *cells = s->layout.cells;
    unsigned round = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int depth = planes_depth(cells, s->planes, axis, anchor_cutoff(s, axis));
        request_room(s, CAPACITY_DEPTH + axis, int_min(depth, cells[axis] - 1));
        round |= (unsigned)(depth == cells[axis]) << axis;
    }
    s->state->search.round_axes = round;
}

STAGE_CODE void survey_brick(const local_system *s)
{
    const grid_brick *held = &s->mesh.brick;
    const grid_brick needed =
        brick_of(&s->layout, s->planes, &s->state->box, held->size, held->order, s->mesh.margin);
    request_room(s, CAPACITY_BRICK, !brick_covers(held, &needed));
}

/* For each zone. */
STAGE_CODE void stage_survey(const local_system *s, int zone, stage_context context)
{
    const column_grid grid = columns_of(planes_zone_bounds(&s->layout, s->planes, &s->state->box,
                                                           layout_zone_offset(&s->layout, zone)),
                                        s->sort.rule);
    s->state->search.grids[zone] = grid;
    request_room(s, CAPACITY_COLUMNS, columns_count(&grid));
    request_room(s, CAPACITY_BINS, columns_count(&grid) * grid.count[2]);
    if (zone == 0) {
        survey_depths(s);
    }
    if (zone == 0 && s->model.ewald) {
        survey_brick(s);
    }
    (void)context;
}

#endif
