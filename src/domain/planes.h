/* The planes between the cells, as fractions of the box. They are the same on all ranks, and are
 * stored axis after axis, each from 0 to 1. Load balancing moves all but those two. */
#ifndef SUNDOG_DOMAIN_PLANES_H
#define SUNDOG_DOMAIN_PLANES_H

#include "domain/layout.h"

/* Where an axis's planes start. With an axis of 3, how many there are in all. */
HOST_DEVICE int planes_start(const int cells[3], int axis)
{
    return axis + (axis > 0) * cells[0] + (axis > 1) * cells[1] + (axis > 2) * cells[2];
}

/* The most that any grid of so many cells has. */
HOST_DEVICE int planes_most(int cell_count)
{
    const int row[3] = {cell_count, 1, 1};
    return planes_start(row, 3);
}

/* The lower plane of a cell, which may be one of a periodic image. */
HOST_DEVICE float plane_below(const int cells[3], const float *planes, int axis, int cell)
{
    const int within = int_wrap(cell, cells[axis]);
    const int image = (cell - within) / cells[axis];
    return planes[planes_start(cells, axis) + within] + (float)image;
}

HOST_DEVICE int planes_cell_at(const int cells[3], const float *planes, int axis, float fraction)
{
    const float *along = planes + planes_start(cells, axis);
    int low = 0;
    for (int high = cells[axis]; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (along[middle] <= fraction) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* How many cells above any cell lie within this fraction of it: at most `cells`, which means that a
 * cell reaches its own image. */
HOST_DEVICE int planes_depth(const int cells[3], const float *planes, int axis, float comm_cutoff)
{
    int depth = 1;
    for (int cell = 1; cell <= cells[axis]; cell++) {
        const float limit = plane_below(cells, planes, axis, cell) + comm_cutoff;
        while (depth < cells[axis] && plane_below(cells, planes, axis, cell + depth) < limit) {
            depth++;
        }
    }
    return depth;
}

typedef struct {
    vec3 shift;     /* to subtract */
    vec3 fractions; /* after that; in [0, 1] along the axes that are split */
} wrapping;

/* A point's fractions along b and along a, less so much of the later vectors. */
HOST_DEVICE double fraction_along_b(const periodic_box *box, vec3 x, double c)
{
    return (x.y - c * box->c.y) * box->inverse.y;
}

HOST_DEVICE double fraction_along_a(const periodic_box *box, vec3 x, double b, double c)
{
    return (x.x - b * box->b.x - c * box->c.x) * box->inverse.x;
}

/* Along an axis that is not split, a point is wrapped into an upright brick and not the slanted
 * box, which keeps the columns of the sort full. A run that resumes has the host do this in place
 * of a GPU, and in floats the two would disagree on a point that lies next to a face. */
HOST_DEVICE wrapping planes_wrap(const int cells[3], const periodic_box *box, vec3 x)
{
    const double c = (double)x.z * box->inverse.z;
    const double b = fraction_along_b(box, x, c);
    const double a = fraction_along_a(box, x, b, c);
    vec3 n;
    n.z = (float)floor(c);
    n.y = (float)floor(cells[1] > 1 ? b : fraction_along_b(box, x, n.z));
    n.x = (float)floor(cells[0] > 1 ? a : fraction_along_a(box, x, n.y, n.z));
    const wrapping out = {box_combine(box, n),
                          {(float)(a - n.x), (float)(b - n.y), (float)(c - n.z)}};
    return out;
}

typedef struct {
    vec3 shift; /* to subtract */
    int owner;
} group_place;

/* Where a group with this anchor belongs. */
HOST_DEVICE group_place planes_place(const int cells[3], const float *planes,
                                     const periodic_box *box, vec3 anchor)
{
    const wrapping wrapped = planes_wrap(cells, box, anchor);
    group_place out = {wrapped.shift, 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        out.owner = out.owner * cells[axis] +
                    planes_cell_at(cells, planes, axis, vec3_at(wrapped.fractions, axis));
    }
    return out;
}

typedef struct ALIGNED(16) {
    vec3 low;
    float spare_low;
    vec3 high;
    float spare_high;
} bounds;

HOST_DEVICE bounds bounds_of(vec3 low, vec3 high)
{
    const bounds out = {low, 0, high, 0};
    return out;
}

/* Widens [*low, *high] by slope times the interval [from, to]. */
HOST_DEVICE void interval_add(float *low, float *high, float slope, float from, float to)
{
    *low += float_min(slope * from, slope * to);
    *high += float_max(slope * from, slope * to);
}

/* An upright box around the anchors that planes_place puts in a zone's cell. */
HOST_DEVICE bounds planes_zone_bounds(const domain_layout *layout, const float *planes,
                                      const periodic_box *box, cell_offset zone)
{
    float from[3];
    float to[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int cell = layout_zone_cell(layout, zone, axis);
        from[axis] = plane_below(layout->cells, planes, axis, cell);
        to[axis] = plane_below(layout->cells, planes, axis, cell + 1);
    }
    bounds b = bounds_of(vec3_of(from[0] * box->a.x, from[1] * box->b.y, from[2] * box->c.z),
                         vec3_of(to[0] * box->a.x, to[1] * box->b.y, to[2] * box->c.z));
    if (layout_splits(layout, 1)) {
        interval_add(&b.low.y, &b.high.y, box->c.y, from[2], to[2]);
    }
    if (layout_splits(layout, 0)) {
        const float tilt = layout_splits(layout, 1) ? 0 : box->c.y * box->b.x * box->inverse.y;
        interval_add(&b.low.x, &b.high.x, box->b.x, from[1], to[1]);
        interval_add(&b.low.x, &b.high.x, box->c.x - tilt, from[2], to[2]);
    }
    return b;
}

#endif
