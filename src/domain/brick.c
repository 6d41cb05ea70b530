#include "domain/brick.h"

grid_brick brick_of(const domain_layout *layout, const periodic_box *box, const int size[3],
                    int order, double margin)
{
    grid_brick brick = {.order = order};
    for (int axis = 0; axis < 3; axis++) {
        const double stray = fmin(margin / box_height(box, axis), 1);
        const double width = 1.0 / layout->cells[axis];
        const int first = (int)floor((layout->cell[axis] * width - stray) * size[axis]);
        const int last = (int)floor(((layout->cell[axis] + 1) * width + stray) * size[axis]);
        const int extent = last - first + order;
        const bool whole = layout->rank == FFT_RANK || extent >= size[axis];
        brick.size[axis] = size[axis];
        brick.origin[axis] = whole ? 0 : int_wrap(first, size[axis]);
        brick.extent[axis] = whole ? size[axis] : extent;
    }
    return brick;
}

void brick_list_points(const grid_brick *brick, int *points)
{
    for (int x = 0; x < brick->extent[0]; x++) {
        for (int y = 0; y < brick->extent[1]; y++) {
            const int row = brick_point(brick, 0, brick->origin[0], x) * brick->size[1] +
                            brick_point(brick, 1, brick->origin[1], y);
            for (int z = 0; z < brick->extent[2]; z++) {
                *points++ = row * brick->size[2] + brick_point(brick, 2, brick->origin[2], z);
            }
        }
    }
}
