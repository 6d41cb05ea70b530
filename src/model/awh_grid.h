/* The grid of an AWH bias: the centres of its umbrellas, about one standard deviation apart. Its
 * geometry is that of GROMACS, whose checkpoints and results hold no other description of it. */
#ifndef SUNDOG_MODEL_AWH_GRID_H
#define SUNDOG_MODEL_AWH_GRID_H

#include "model/settings.h"

/* Only so many points along an axis give weight to a value, with the nearest in their middle. */
enum { AWH_SPAN = 11 };

/* In nm or radians, or in lambda states. */
typedef struct {
    int points;
    int period_points; /* 0 unless it is periodic; the axis may cover only some of them */
    int span;          /* of a neighbourhood */
    bool is_lambda;
    double origin, spacing, length, period;
    double stiffness; /* the force constant in kT, which is 1 / sigma^2 */
    double unit;      /* of the input's and the output's values */
} awh_axis;

/* Points are numbered with the last axis running fastest. */
typedef struct {
    int dimensions;
    int points;     /* more than MAX_AWH_POINTS stands for any such number */
    int neighbours; /* at the most */
    awh_axis axes[AWH_MOST_DIMENSIONS];
} awh_grid;

/* In kJ/mol. */
double awh_thermal_energy(const run_settings *s);

awh_grid awh_grid_of(const run_settings *s, const awh_bias *bias);

/* It is not negative, and is equal for two biases that can be shared. */
int64_t awh_signature(const run_settings *s, const awh_bias *bias);

// NOLINTBEGIN(bugprone-macro-parentheses): d is declared here
#define FOR_AXES(d, grid)                                                                          \
    UNROLL                                                                                         \
    for (int d = 0; d < AWH_MOST_DIMENSIONS; d++)                                                  \
        if (d < (grid)->dimensions)
// NOLINTEND(bugprone-macro-parentheses)

HOST_DEVICE double axis_value(const awh_axis *axis, int index)
{
    const double value = axis->origin + index * axis->spacing;
    return axis->period > 0 && value > axis->period / 2 ? value - axis->period : value;
}

/* The shortest way from `from` to `to`. */
HOST_DEVICE double axis_separation(const awh_axis *axis, double to, double from)
{
    const double direct = to - from;
    return axis->period > 0 ? direct - axis->period * rint(direct / axis->period) : direct;
}

/* The index that a value would have if the axis went on. Any value gives a sound one. */
HOST_DEVICE int axis_index(const awh_axis *axis, double value)
{
    const double spacings =
        axis->spacing > 0 ? axis_separation(axis, value, axis->origin) / axis->spacing : 0;
    const int index = (int)rint(fmin(fmax(spacings, -1e9), 1e9));
    return axis->period_points > 0 ? int_wrap(index, axis->period_points) : index;
}

/* The nearest of the indices that the axis has. */
HOST_DEVICE int axis_nearest(const awh_axis *axis, int index)
{
    const int last = axis->points - 1;
    const bool is_before_origin =
        axis->period_points > 0 && axis->period_points - index < index - last;
    return is_before_origin ? 0 : int_clamp(index, 0, last);
}

/* A value of each coordinate, and the nearest point. */
typedef struct {
    double value[AWH_MOST_DIMENSIONS];
    int index[AWH_MOST_DIMENSIONS];
    int point;
    bool is_inside; /* within half a spacing of that point */
} awh_place;

HOST_DEVICE awh_place grid_place_of_values(const awh_grid *grid, const double *values)
{
    awh_place place = {{0}, {0}, 0, true};
    FOR_AXES (d, grid) {
        const int index = axis_index(&grid->axes[d], values[d]);
        place.value[d] = values[d];
        place.index[d] = axis_nearest(&grid->axes[d], index);
        place.point = place.point * grid->axes[d].points + place.index[d];
        place.is_inside = place.is_inside && place.index[d] == index;
    }
    return place;
}

HOST_DEVICE awh_place grid_place_of_point(const awh_grid *grid, int point)
{
    awh_place place = {{0}, {0}, point, true};
    int stride = grid->points;
    FOR_AXES (d, grid) {
        stride /= grid->axes[d].points;
        place.index[d] = point / stride % grid->axes[d].points;
        place.value[d] = axis_value(&grid->axes[d], place.index[d]);
    }
    return place;
}

typedef struct {
    int point;         /* negative if the grid has none there */
    int state;         /* of lambda; negative if that is no dimension */
    bool is_in_line;   /* it differs from the place's nearest point in lambda alone, if at all */
    bool is_at_lambda; /* it has the place's lambda */
    double offset[AWH_MOST_DIMENSIONS]; /* of the place from it; 0 along lambda */
    double strain;                      /* the energy of its umbrella there, in kT */
} awh_neighbour;

/* `number` is less than the grid's `neighbours`. A neighbourhood has all lambda states. */
HOST_DEVICE awh_neighbour grid_neighbour(const awh_grid *grid, const awh_place *place, int number)
{
    awh_neighbour found = {0, -1, true, true, {0}, 0};
    bool exists = true;
    int stride = grid->neighbours;
    FOR_AXES (d, grid) {
        const awh_axis *axis = &grid->axes[d];
        stride /= axis->span;
        int index = number / stride % axis->span;
        if (axis->is_lambda) {
            found.state = index;
            found.is_at_lambda = index == place->index[d];
        } else {
            index += place->index[d] - axis->span / 2;
            index = axis->period_points > 0 ? int_wrap(index, axis->period_points) : index;
            found.is_in_line = found.is_in_line && index == place->index[d];
            found.offset[d] = axis_separation(axis, place->value[d], axis_value(axis, index));
            found.strain += axis->stiffness * found.offset[d] * found.offset[d] / 2;
        }
        exists = exists && index >= 0 && index < axis->points;
        found.point = exists ? found.point * axis->points + index : -1;
    }
    return found;
}

#endif
