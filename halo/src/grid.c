/* Patterns for a block of a structured grid.
 *
 * Along one axis, a block's ghosts are slabs of the blocks at distances 1, 2, ... on either side,
 * and its own cells are the slab at distance 0. One hop takes each product of three slabs from its
 * owner. Pulses do one axis after another: each takes the slab at the next distance from the
 * nearest neighbour, across all that the earlier axes have filled. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = HALO_MOST_PULSES / 3 };

typedef struct {
    int blocks, here, width, length; /* `length` is this rank's array's */
    bool periodic;
    double period;
    int *sizes; /* of each block */
    int depth;  /* the greatest distance of any block's slab */
} axis;

typedef struct {
    int first, count;
} span;

typedef struct {
    axis axes[3];
    halo_export *exports;
    halo_import *imports;
    halo_pattern pattern;
} builder;

static int wraps_of(const axis *a, int block)
{
    return block >= 0 ? block / a->blocks : -((a->blocks - 1 - block) / a->blocks);
}

static int size_of(const axis *a, int block)
{
    const int wraps = wraps_of(a, block);
    return wraps && !a->periodic ? 0 : a->sizes[block - wraps * a->blocks];
}

/* Where the slab at a distance lies in a block's array. Beyond a closed end there are no blocks. */
static span slab_of(const axis *a, int block, int distance)
{
    const int side = distance < 0 ? -1 : 1;
    int nearer = 0;
    for (int d = side; d * side < distance * side && nearer < a->width; d += side) {
        nearer += size_of(a, block + d);
    }
    const int size = wraps_of(a, block) && !a->periodic ? 0 : size_of(a, block + distance);
    const int left = nearer < a->width ? a->width - nearer : 0;
    const int count = distance == 0 || size < left ? size : left;
    const int first = distance == 0  ? a->width
                      : distance > 0 ? a->width + size_of(a, block) + nearer
                                     : a->width - nearer - count;
    return (span){first, count};
}

/* What this block sends to the one `hop` blocks behind it, as that one's slab at `distance`: the
 * near side of its own slab at the remaining distance. */
static span source_of(const axis *a, int hop, int distance)
{
    const span whole = slab_of(a, a->here, distance - hop);
    const int count = slab_of(a, a->here - hop, distance).count;
    return (span){distance < 0 ? whole.first + whole.count - count : whole.first, count};
}

static span filled_span(const axis *a)
{
    span all = slab_of(a, a->here, 0);
    for (int distance = 1; distance <= a->depth; distance++) {
        const int below = slab_of(a, a->here, -distance).count;
        all.first -= below;
        all.count += below + slab_of(a, a->here, distance).count;
    }
    return all;
}

static halo_list list_of(const axis axes[3], const span box[3])
{
    const int plane = axes[1].length * axes[2].length;
    const int count = box[0].count * box[1].count * box[2].count;
    return count == 0 ? (halo_list){0}
                      : (halo_list){.count = count,
                                    .first = box[0].first * plane + box[1].first * axes[2].length +
                                             box[2].first,
                                    .run = box[2].count,
                                    .row_stride = axes[2].length,
                                    .rows = box[1].count,
                                    .plane_stride = plane};
}

/* The import from the block that is `hop` ahead, and the export to the one as far behind. */
static void add_links(builder *b, int pulse, const int hop[3], const span to[3], const span from[3])
{
    halo_import import = {.pulse = pulse, .ghosts = list_of(b->axes, to)};
    halo_export export = {.pulse = pulse, .entries = list_of(b->axes, from)};
    for (int k = 0; k < 3; k++) {
        const axis *a = &b->axes[k];
        const int ahead = a->here + hop[k];
        const int behind = a->here - hop[k];
        import.rank = import.rank * a->blocks + ahead - wraps_of(a, ahead) * a->blocks;
        export.rank = export.rank * a->blocks + behind - wraps_of(a, behind) * a->blocks;
        export.shift[k] = -wraps_of(a, behind) * a->period;
    }
    if (import.ghosts.count > 0) {
        b->imports[b->pattern.import_count++] = import;
    }
    if (export.entries.count > 0) {
        b->exports[b->pattern.export_count++] = export;
    }
}

static int hops_of(const axis axes[3])
{
    return (2 * axes[0].depth + 1) * (2 * axes[1].depth + 1) * (2 * axes[2].depth + 1);
}

static void link_neighbours(builder *b)
{
    for (int i = 0; i < hops_of(b->axes); i++) {
        int hop[3];
        span to[3];
        span from[3];
        for (int k = 2, rest = i; k >= 0; rest /= 2 * b->axes[k].depth + 1, k--) {
            const axis *a = &b->axes[k];
            hop[k] = rest % (2 * a->depth + 1) - a->depth;
            to[k] = slab_of(a, a->here, hop[k]);
            from[k] = source_of(a, hop[k], hop[k]);
        }
        if (hop[0] || hop[1] || hop[2]) {
            add_links(b, 0, hop, to, from);
        }
    }
}

/* The last axis goes first, so that the larger messages consist of long rows. */
static void link_pulses(builder *b)
{
    span across[3];
    for (int k = 0; k < 3; k++) {
        across[k] = slab_of(&b->axes[k], b->axes[k].here, 0);
    }
    int pulse = 0;
    for (int k = 2; k >= 0; k--) {
        const axis *a = &b->axes[k];
        for (int distance = 1; distance <= a->depth; distance++, pulse++) {
            for (int side = -1; side <= 1; side += 2) {
                int hop[3] = {0, 0, 0};
                span to[3] = {across[0], across[1], across[2]};
                span from[3] = {across[0], across[1], across[2]};
                hop[k] = side;
                to[k] = slab_of(a, a->here, side * distance);
                from[k] = source_of(a, side, side * distance);
                add_links(b, pulse, hop, to, from);
            }
        }
        across[k] = filled_span(a);
    }
}

/* The builder's arrays are the caller's to free. */
static halo_status build(builder *b, halo_route route)
{
    b->exports = calloc((size_t)hops_of(b->axes), sizeof *b->exports);
    b->imports = calloc((size_t)hops_of(b->axes), sizeof *b->imports);
    b->pattern = (halo_pattern){b->axes[0].length * b->axes[1].length * b->axes[2].length, 0, 0,
                                b->exports, b->imports};
    const halo_status status = halo_allocated(b->exports && b->imports);
    if (status == HALO_OK) {
        (route == HALO_ROUTE_PULSES ? link_pulses : link_neighbours)(b);
    }
    return status;
}

static halo_status read_axes(const halo_context *context, const halo_grid *grid, axis axes[3])
{
    double blocks = 1;
    double cells = 1;
    for (int k = 2, rest = context->rank; k >= 0; k--) {
        const double length = (double)grid->size[k] + 2.0 * grid->width[k] + grid->padding[k];
        cells *= length > 1 ? length : 1;
        if (grid->ranks[k] < 0 || grid->size[k] < 0 || grid->width[k] < 0 || grid->padding[k] < 0 ||
            cells > INT32_MAX || (unsigned)grid->route > HALO_ROUTE_PULSES) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "the grid has a negative number, an unknown "
                                                  "route, or 2^31 cells or more in a block");
        }
        axis *a = &axes[k];
        *a = (axis){.blocks = grid->ranks[k] ? grid->ranks[k] : 1,
                    .width = grid->width[k],
                    .length = (int)length,
                    .periodic = grid->periodic[k] != 0,
                    .period = grid->period[k]};
        a->here = rest % a->blocks;
        rest /= a->blocks;
        blocks *= a->blocks;
    }
    return blocks == context->ranks
               ? HALO_OK
               : HALO_FAIL(HALO_ERROR_ARGUMENT, "the grid has %.0f blocks, for %d ranks", blocks,
                           context->ranks);
}

/* Collective, but the status is this rank's alone. */
static halo_status measure_axis(const halo_context *context, axis *a, int size)
{
    a->sizes[a->here] = size;
    MPI_Allreduce(MPI_IN_PLACE, a->sizes, a->blocks, MPI_INT, MPI_MAX, context->comm);
    if (a->sizes[a->here] != size) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "the block has a size of %d, and one beside it has %d", size,
                         a->sizes[a->here]);
    }
    for (int block = 0; block < a->blocks; block++) {
        for (int side = -1; side <= 1; side += 2) {
            int64_t covered = 0;
            int distance = 0;
            while (covered < a->width && distance <= MOST_DEPTH &&
                   (a->periodic || !wraps_of(a, block + side * (distance + 1)))) {
                covered += size_of(a, block + side * ++distance);
            }
            a->depth = distance > a->depth ? distance : a->depth;
        }
    }
    return a->depth <= MOST_DEPTH
               ? HALO_OK
               : HALO_FAIL(HALO_ERROR_ARGUMENT, "the ghosts reach over more than %d blocks",
                           MOST_DEPTH);
}

/* Collective. */
static halo_status survey_grid(const halo_context *context, const halo_grid *grid, axis axes[3])
{
    int64_t shared[14] = {[9] = grid->route, [10] = (int64_t)grid->entry_bytes};
    for (int k = 0; k < 3; k++) {
        shared[k] = grid->ranks[k] ? grid->ranks[k] : 1;
        shared[3 + k] = grid->width[k];
        shared[6 + k] = grid->periodic[k] != 0;
        memcpy(&shared[11 + k], &grid->period[k], sizeof(double));
    }
    halo_status status = halo_same_everywhere(context->comm, shared, 14,
                                              "the grid's ranks, widths, ends, periods or route");
    status = halo_agree(context->comm, status == HALO_OK ? read_axes(context, grid, axes) : status);
    for (int k = 0; k < 3 && status == HALO_OK; k++) {
        axes[k].sizes = calloc((size_t)axes[k].blocks, sizeof(int));
        status = halo_agree(context->comm, halo_allocated(axes[k].sizes));
        if (status == HALO_OK) {
            status = halo_agree(context->comm, measure_axis(context, &axes[k], grid->size[k]));
        }
    }
    return status;
}

halo_status halo_plan_create_grid(halo_context *context, const halo_grid *grid, halo_plan **plan)
{
    *plan = NULL;
    builder by_neighbours = {0};
    halo_status status = survey_grid(context, grid, by_neighbours.axes);
    builder by_pulses = by_neighbours;
    if (status == HALO_OK) {
        status = build(&by_neighbours, HALO_ROUTE_NEIGHBOURS);
        status = status == HALO_OK ? build(&by_pulses, HALO_ROUTE_PULSES) : status;
        status = halo_agree(context->comm, status);
    }
    halo_route route = grid->route;
    if (status == HALO_OK && route == HALO_ROUTE_AUTO) {
        status = halo_route_choose(context, &by_neighbours.pattern, &by_pulses.pattern,
                                   grid->entry_bytes ? grid->entry_bytes : sizeof(double), &route);
        /* The caller may have used the memory for its own fields. */
        status = status == HALO_ERROR_MEMORY ? HALO_OK : status;
    }
    if (status == HALO_OK) {
        const builder *chosen = route == HALO_ROUTE_PULSES ? &by_pulses : &by_neighbours;
        status = halo_plan_create(context, &chosen->pattern, plan);
    }
    for (int k = 0; k < 3; k++) {
        free(by_neighbours.axes[k].sizes);
    }
    free(by_neighbours.exports);
    free(by_neighbours.imports);
    free(by_pulses.exports);
    free(by_pulses.imports);
    return status;
}
