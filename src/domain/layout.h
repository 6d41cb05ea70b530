/* One rank's place in the decomposition.
 *
 * Planes of constant box fraction cut the box into cells. A group belongs to the cell that holds
 * its anchor. A rank also sees the near parts of up to seven cells above its own, the eighth shell.
 * These are its zones, named by one bit for each axis along which they lie above it; zone 0 is
 * home. Atoms interact on the rank where their zones have no bit in common. */
#ifndef SUNDOG_DOMAIN_LAYOUT_H
#define SUNDOG_DOMAIN_LAYOUT_H

#include "base/box.h"

enum { MAX_ZONES = 8, MAX_NEIGHBOURS = 26 };

typedef struct {
    int cells[3]; /* along each box vector */
    int cell[3];  /* this rank's */
    int rank, ranks;
    int zone_count;
    int zone_bits[MAX_ZONES]; /* ascending */
    bool by_pulses;           /* ghosts come along one axis at a time, and not in one hop */
    /* The other ranks whose cells touch this one, to which atoms can migrate. */
    int neighbour_count;
    int neighbours[MAX_NEIGHBOURS];
} domain_layout;

domain_layout layout_of(const int cells[3], int rank);

/* The rank whose cell lies `sign` steps away along each axis in `bits`. */
int layout_rank_towards(const domain_layout *layout, int bits, int sign);

/* A zone's ghosts come from the rank one step up along the axes in `hop`, out of its zone `source`.
 */
typedef struct {
    int pulse, hop, source;
} zone_route;

/* A zone's number has a binary digit for each axis that is split, and its highest is its pulse. */
HOST_DEVICE zone_route layout_zone_route(const domain_layout *layout, int zone)
{
    const int pulse = layout->by_pulses ? (zone >= 2) + (zone >= 4) : 0;
    const int source = layout->by_pulses ? zone - (1 << pulse) : 0;
    const zone_route route = {pulse, layout->zone_bits[zone] ^ layout->zone_bits[source], source};
    return route;
}

HOST_DEVICE int layout_pulses(const domain_layout *layout)
{
    return layout->zone_count > 1 ? 1 + layout_zone_route(layout, layout->zone_count - 1).pulse : 0;
}

HOST_DEVICE bool layout_splits(const domain_layout *layout, int axis)
{
    return layout->cells[axis] > 1;
}

HOST_DEVICE int layout_zone_cell(const domain_layout *layout, int bits, int axis)
{
    return (layout->cell[axis] + (bits >> axis & 1)) % layout->cells[axis];
}

/* 1 if a zone lies across the periodic boundary along this axis. Ghosts keep their owner's
 * coordinates, so this many box vectors must be added to put them next to home. */
HOST_DEVICE int layout_zone_wraps(const domain_layout *layout, int bits, int axis)
{
    return (bits >> axis & 1) && layout->cell[axis] == layout->cells[axis] - 1;
}

typedef struct {
    vec3 shift; /* to subtract */
    int owner;
} placement;

/* Where a group with this anchor belongs. Along an axis that is not split, it is wrapped into an
 * upright brick and not the slanted box, which keeps the columns of the sort full. */
HOST_DEVICE placement layout_place(const domain_layout *layout, const periodic_box *box,
                                   vec3 anchor)
{
    const vec3 s = box_fractions(box, anchor);
    vec3 n;
    n.z = floorf(s.z);
    n.y = floorf(layout_splits(layout, 1) ? s.y : (anchor.y - n.z * box->c.y) * box->inverse.y);
    n.x = floorf(layout_splits(layout, 0)
                     ? s.x
                     : (anchor.x - n.z * box->c.x - n.y * box->b.x) * box->inverse.x);
    placement out = {box_combine(box, n), 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int cells = layout->cells[axis];
        const int cell = (int)((vec3_at(s, axis) - vec3_at(n, axis)) * (float)cells);
        out.owner = out.owner * cells + int_clamp(cell, 0, cells - 1);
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

/* An upright box around the anchors that layout_place puts in a zone's cell. */
HOST_DEVICE bounds layout_zone_bounds(const domain_layout *layout, const periodic_box *box,
                                      int bits)
{
    float from[3];
    float to[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int cell = layout_zone_cell(layout, bits, axis);
        from[axis] = (float)cell / (float)layout->cells[axis];
        to[axis] = (float)(cell + 1) / (float)layout->cells[axis];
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

/* Whether the box has room for interactions of range `reach` between groups of radius
 * `group_radius`: a cell may interact only with the next, and an atom with the next few images. */
HOST_DEVICE bool layout_has_room(const int cells[3], const periodic_box *box, float reach,
                                 float group_radius)
{
    const float needed = reach + 2 * group_radius;
    bool room = box_least_diagonal(box) > needed;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        room &= cells[axis] == 1 || box_height(box, axis) > needed * (float)cells[axis];
    }
    return room;
}

/* The grid for at most `ranks` ranks that uses the most of them, and then has the least halo.
 * {1, 1, 1} if nothing else has room. */
void layout_choose_cells(const periodic_box *box, int ranks, float reach, float group_radius,
                         int cells[3]);

#endif
