/* The upright columns that a cell's atoms are sorted into, and the bins along each. Those at the
 * edge take what lies beyond. */
#ifndef SUNDOG_DOMAIN_COLUMNS_H
#define SUNDOG_DOMAIN_COLUMNS_H

#include "domain/planes.h"

/* Atoms. A column is padded to whole clusters. */
enum { CLUSTER_SIZE = 8 };

typedef struct {
    bounds cell;
    vec3 per_nm;
    int count[3]; /* columns along x and y, and bins along z */
} column_grid;

typedef struct {
    float cluster_edge; /* nm */
    float most_bins;
} column_rule;

/* A column is one cluster wide and a bin half a cluster high, unless a mostly empty cell would then
 * have too many bins. */
HOST_DEVICE column_grid columns_of(bounds cell, column_rule rule)
{
    const vec3 size = vec3_sub(cell.high, cell.low);
    const float edge =
        float_max(rule.cluster_edge, cbrtf(2 * size.x * size.y * size.z / rule.most_bins));
    const float x = floorf(float_min(float_max(rintf(size.x / edge), 1), rule.most_bins));
    const float y = floorf(float_min(float_max(rintf(size.y / edge), 1), rule.most_bins / x));
    const float z = floorf(float_max(float_min(2 * size.z / edge, rule.most_bins / (x * y)), 1));
    const column_grid grid = {cell, {x / size.x, y / size.y, z / size.z}, {(int)x, (int)y, (int)z}};
    return grid;
}

HOST_DEVICE int columns_count(const column_grid *grid)
{
    return grid->count[0] * grid->count[1];
}

/* Which column or bin holds a point, along one axis. */
HOST_DEVICE int columns_index(const column_grid *grid, int axis, float position)
{
    const float at = (position - vec3_at(grid->cell.low, axis)) * vec3_at(grid->per_nm, axis);
    return (int)float_min(float_max(at, 0), (float)(grid->count[axis] - 1));
}

#endif
