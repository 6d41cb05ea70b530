/* The part of the PME grid that one rank spreads onto and gathers from. */
#ifndef SUNDOG_DOMAIN_BRICK_H
#define SUNDOG_DOMAIN_BRICK_H

#include "domain/layout.h"
#include "physics/pme.h"

/* This rank transforms the grid, and its brick is all of it. */
enum { FFT_RANK = 0 };

/* Points are stored with z fastest. */
typedef struct {
    int size[3];   /* of the whole grid */
    int origin[3]; /* the brick may wrap around the grid's end */
    int extent[3];
    int order; /* of the splines; at most the least size, so that an atom's points wrap only once */
} grid_brick;

/* Covers the atoms that stray up to `margin` nm from the cell. */
grid_brick brick_of(const domain_layout *layout, const periodic_box *box, const int size[3],
                    int order, double margin);

/* The index in the whole grid of each of the brick's points. */
void brick_list_points(const grid_brick *brick, int *points);

HOST_DEVICE int brick_points(const grid_brick *brick)
{
    return brick->extent[0] * brick->extent[1] * brick->extent[2];
}

/* Along one axis, an atom touches the points brick_point(first, 0 ... order - 1). */
typedef struct {
    int first; /* -1 if the atom is outside the brick */
    float t;   /* for spline_at */
} brick_position;

/* `order` is the brick's, passed apart so that it can be a constant. */
HOST_DEVICE brick_position brick_locate(const grid_brick *brick, int order, int axis,
                                        float fraction)
{
    const int size = brick->size[axis];
    const float u = (fraction - floorf(fraction)) * (float)size;
    const int point = int_clamp((int)u, 0, size - 1);
    brick_position at = {point - brick->origin[axis], u - (float)point};
    at.first += at.first < 0 ? size : 0;
    if (brick->extent[axis] < size && at.first + order > brick->extent[axis]) {
        at.first = -1;
    }
    return at;
}

HOST_DEVICE int brick_point(const grid_brick *brick, int axis, int first, int k)
{
    return first + k < brick->size[axis] ? first + k : first + k - brick->size[axis];
}

#endif
