#include "domain/slabs.h"

/* They are spread evenly, so that nodes get equal shares. */
static int fft_rank(const mesh_split *split, int n)
{
    return (int)((int64_t)n * mesh_split_domains(split) / split->fft_ranks);
}

static grid_slab nth_slab(const mesh_split *split, int n)
{
    grid_slab slab;
    for (int axis = 0; axis < 2; axis++) {
        slab.first[axis] = split->size[axis] * n / split->fft_ranks;
        slab.count[axis] = split->size[axis] * (n + 1) / split->fft_ranks - slab.first[axis];
    }
    return slab;
}

grid_slab slabs_slab_of(const mesh_split *split, int rank)
{
    for (int n = 0; n < split->fft_ranks; n++) {
        if (fft_rank(split, n) == rank) {
            return nth_slab(split, n);
        }
    }
    return (grid_slab){{0, 0}, {0, 0}};
}

static bool brick_is_slab(const mesh_split *split, int rank)
{
    return split->fft_ranks == 1 && rank == fft_rank(split, 0);
}

grid_brick slabs_brick_of(const mesh_split *split, int rank)
{
    const domain_layout layout = layout_of(split->cells, rank);
    grid_brick brick = brick_of(&layout, split->planes, &split->box, split->size, split->order,
                                brick_is_slab(split, rank) ? INFINITY : split->margin);
    for (int axis = 1; axis < 3 && split->has_whole_planes; axis++) {
        brick.origin[axis] = 0;
        brick.extent[axis] = brick.size[axis];
    }
    const int entry = slabs_entry_points(split);
    const int before = brick.origin[2] % entry;
    const int extent = int_ceil_div(before + brick.extent[2], entry) * entry;
    brick.origin[2] = extent < brick.size[2] ? brick.origin[2] - before : 0;
    brick.extent[2] = int_min(extent, brick.size[2]);
    return brick;
}

/* Consecutive planes of a brick. */
typedef struct {
    int first, count;
} plane_run;

/* A brick that wraps around the grid's end can meet a slab before that, and again after it. */
static plane_run overlap(const grid_brick *brick, const grid_slab *slab, int wrapped)
{
    const int start = slab->first[0] + wrapped * brick->size[0] - brick->origin[0];
    const int first = int_max(start, 0);
    return (plane_run){first, int_min(start + slab->count[0], brick->extent[0]) - first};
}

static halo_list list_points(const grid_brick *brick, const grid_slab *slab, plane_run run,
                             int entry, arena *pool)
{
    const int count = run.count * brick->extent[1] * brick->extent[2] / entry;
    int *points = ARENA_NEW(pool, int, count);
    for (int x = run.first, at = 0; x < run.first + run.count; x++) {
        const int plane = brick_point(brick, 0, brick->origin[0], x) - slab->first[0];
        for (int y = 0; y < brick->extent[1]; y++) {
            const int row = plane * brick->size[1] + brick_point(brick, 1, brick->origin[1], y);
            for (int z = 0; z < brick->extent[2]; z += entry) {
                points[at++] =
                    (row * brick->size[2] + brick_point(brick, 2, brick->origin[2], z)) / entry;
            }
        }
    }
    return (halo_list){.count = count, .indices = points};
}

halo_pattern slabs_link_bricks(const mesh_split *split, int rank, int *brick_start, arena *pool)
{
    const grid_slab slab = slabs_slab_of(split, rank);
    const grid_brick own = slabs_brick_of(split, rank);
    *brick_start = brick_is_slab(split, rank) ? 0 : slab_points(&slab, split->size);
    halo_export *exports = ARENA_NEW(pool, halo_export, 2 * mesh_split_domains(split));
    halo_import *imports = ARENA_NEW(pool, halo_import, 2 * split->fft_ranks);
    const int entry = slabs_entry_points(split);
    halo_pattern pattern = {(*brick_start + brick_points(&own)) / entry, 0, 0, exports, imports};
    for (int k = 0; k < 2 * mesh_split_domains(split) && slab.count[0] > 0; k++) {
        const grid_brick brick = slabs_brick_of(split, k / 2);
        const plane_run run = overlap(&brick, &slab, k % 2);
        if (run.count > 0 && !brick_is_slab(split, k / 2)) {
            exports[pattern.export_count++] = (halo_export){
                .rank = k / 2, .entries = list_points(&brick, &slab, run, entry, pool)};
        }
    }
    const int plane_entries = own.extent[1] * own.extent[2] / entry;
    for (int k = 0; k < 2 * split->fft_ranks && !brick_is_slab(split, rank); k++) {
        const grid_slab other = nth_slab(split, k / 2);
        const plane_run run = overlap(&own, &other, k % 2);
        if (run.count > 0) {
            imports[pattern.import_count++] = (halo_import){
                .rank = fft_rank(split, k / 2),
                .ghosts = {.count = run.count * plane_entries,
                           .first = *brick_start / entry + run.first * plane_entries}};
        }
    }
    return pattern;
}

halo_pattern slabs_link_transposition(const mesh_split *split, int rank, bool to_lines, arena *pool)
{
    const grid_slab own = slabs_slab_of(split, rank);
    const int links = own.count[0] > 0 ? split->fft_ranks : 0;
    const int plane_rows = own.count[0] * split->size[1];
    halo_export *exports = ARENA_NEW(pool, halo_export, links);
    halo_import *imports = ARENA_NEW(pool, halo_import, links);
    for (int n = 0; n < links; n++) {
        const grid_slab other = nth_slab(split, n);
        const halo_list of_planes = {.count = own.count[0] * other.count[1],
                                     .first = other.first[1],
                                     .run = other.count[1],
                                     .row_stride = split->size[1]};
        const halo_list of_lines = {.count = other.count[0] * own.count[1],
                                    .first = plane_rows + other.first[0] * own.count[1]};
        exports[n] =
            (halo_export){.rank = fft_rank(split, n), .entries = to_lines ? of_planes : of_lines};
        imports[n] =
            (halo_import){.rank = fft_rank(split, n), .ghosts = to_lines ? of_lines : of_planes};
    }
    return (halo_pattern){plane_rows + split->size[0] * own.count[1], links, links, exports,
                          imports};
}
