#include "cpu/mesh.h"

#include "cpu/simd.h"
#include "stages/mesh.h"

/* From here on, `order` is a constant once the functions are inlined. A stencil's row is a quad and
 * up to two more points. */
static inline quad quad_of(const float *values)
{
    return (quad){values[0], values[1], values[2], values[3]};
}

HOST_DEVICE bool row_wraps(const grid_brick *brick, int order, const stencil *at)
{
    return at->first[2] + order > brick->size[2];
}

HOST_DEVICE void spread_plane(const grid_brick *brick, int order, const stencil *at, int i,
                              float charge, float *charges)
{
    const quad along_z = quad_of(at->along[2].weight) * (charge * at->along[0].weight[i]);
    UNROLL
    for (int j = 0; j < order; j++) {
        float *row = charges + stencil_row(brick, at, i, j);
        const quad share = along_z * at->along[1].weight[j];
        if (row_wraps(brick, order, at)) {
            for (int k = 0; k < 4; k++) {
                row[brick_point(brick, 2, at->first[2], k)] += share[k];
            }
        } else {
            *(loose_quad *)(row + at->first[2]) += share;
        }
        UNROLL
        for (int k = 4; k < order; k++) {
            row[brick_point(brick, 2, at->first[2], k)] +=
                at->along[2].weight[k] * (charge * at->along[0].weight[i]) * at->along[1].weight[j];
        }
    }
}

/* Each thread fills its own planes of the brick, from whichever atoms touch them. That needs no
 * copies of the grid, and gives the same sums on any number of threads. */
HOST_DEVICE void spread_planes(const local_system *s, int order, int begin, int end)
{
    const grid_brick brick = s->mesh.brick;
    const periodic_box box = s->state->box;
    const int slots = s->state->search.clusters * CLUSTER_SIZE;
    for (int slot = 0; slot < slots; slot++) {
        const vec4 xq = s->xq[slot];
        const int first = brick_locate(&brick, order, 0, box_fractions(&box, vec4_xyz(xq)).x).first;
        unsigned planes = 0;
        for (int i = 0; i < order; i++) {
            const int plane = brick_point(&brick, 0, int_max(first, 0), i);
            planes |= (unsigned)(plane >= begin && plane < end) << i;
        }
        stencil at;
        if (xq.w != 0 && planes && stencil_of(s, order, slot, vec4_xyz(xq), &at)) {
            for (; planes; planes &= planes - 1) {
                spread_plane(&brick, order, &at, __builtin_ctz(planes), xq.w, s->mesh.charges);
            }
        }
    }
}

void cpu_spread(const local_system *s, int threads)
{
    const int planes = s->mesh.brick.extent[0];
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int t = 0; t < threads; t++) {
        const int begin = planes * t / threads;
        const int end = planes * (t + 1) / threads;
        switch (s->mesh.brick.order) {
        case 4:
            spread_planes(s, 4, begin, end);
            break;
        case 5:
            spread_planes(s, 5, begin, end);
            break;
        default:
            spread_planes(s, PME_MOST_ORDER, begin, end);
        }
    }
}

HOST_DEVICE quad load_row(const grid_brick *brick, int order, const stencil *at, int from,
                          const float *row)
{
    const int z = at->first[2];
    if (row_wraps(brick, order, at)) {
        return (quad){row[from == 0 ? z : brick_point(brick, 2, z, from)],
                      row[brick_point(brick, 2, z, from + 1)],
                      row[brick_point(brick, 2, z, from + 2)],
                      row[brick_point(brick, 2, z, from + 3)]};
    }
    return *(const loose_quad *)(row + z + from);
}

/* The part of the potential's gradient that comes from four points of each row, starting at `from`.
 * Each point's share is multiplied by `counts`. */
HOST_DEVICE vec3 partial_gradient(const grid_brick *brick, int order, const stencil *at, int from,
                                  quad counts, const float *potential)
{
    quad sum[3] = {{0}};
    UNROLL
    for (int i = 0; i < order; i++) {
        quad plane = {0};
        quad plane_slope = {0};
        UNROLL
        for (int j = 0; j < order; j++) {
            const quad row =
                load_row(brick, order, at, from, potential + stencil_row(brick, at, i, j));
            plane += row * at->along[1].weight[j];
            plane_slope += row * at->along[1].slope[j];
        }
        sum[0] += plane * at->along[0].slope[i];
        sum[1] += plane_slope * at->along[0].weight[i];
        sum[2] += plane * at->along[0].weight[i];
    }
    const quad weight = quad_of(at->along[2].weight + from) * counts;
    const quad slope = quad_of(at->along[2].slope + from) * counts;
    return vec3_of(quad_sum(sum[0] * weight), quad_sum(sum[1] * weight), quad_sum(sum[2] * slope));
}

/* Above order 4 a second quad, which overlaps the first, covers the end of each row. */
HOST_DEVICE void gather_slots(const local_system *s, int order, int begin, int end)
{
    const grid_brick brick = s->mesh.brick;
    const float *potential = s->mesh.potential;
    for (int slot = begin; slot < end; slot++) {
        const vec4 xq = s->xq[slot];
        stencil at;
        if (xq.w != 0 && stencil_of(s, order, slot, vec4_xyz(xq), &at)) {
            vec3 gradient = partial_gradient(&brick, order, &at, 0, (quad){1, 1, 1, 1}, potential);
            if (order > 4) {
                const quad rest = {0, 0, order > 5 ? 1.0F : 0.0F, 1};
                gradient = vec3_add(
                    gradient, partial_gradient(&brick, order, &at, order - 4, rest, potential));
            }
            force_add(&s->f[slot], mesh_force(s, xq.w, gradient));
        }
    }
}

void cpu_gather(const local_system *s, int threads)
{
    const int64_t slots = (int64_t)s->state->search.clusters * CLUSTER_SIZE;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int t = 0; t < threads; t++) {
        const int begin = (int)(slots * t / threads);
        const int end = (int)(slots * (t + 1) / threads);
        switch (s->mesh.brick.order) {
        case 4:
            gather_slots(s, 4, begin, end);
            break;
        case 5:
            gather_slots(s, 5, begin, end);
            break;
        default:
            gather_slots(s, PME_MOST_ORDER, begin, end);
        }
    }
}
