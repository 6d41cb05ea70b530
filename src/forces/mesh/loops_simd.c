/* Spreading and gathering. The splines of a vector of atoms are found together. Then each atom
 * takes its rows of the grid, as a quad and up to two more points. `order` is a constant once the
 * functions are inlined. */
#include "device/cpu/lanes.h"
#include "forces/mesh/loops.h"
#include "forces/mesh/stencil.h"

typedef struct ALIGNED(4 * SIMD_WIDTH) {
    vec4_lanes xq;
    /* The points along x, y and z, as offsets in the brick. */
    int offset[3][PME_MOST_ORDER][SIMD_WIDTH];
    float weight[3][PME_MOST_ORDER][SIMD_WIDTH], slope[3][PME_MOST_ORDER][SIMD_WIDTH];
    int inside[SIMD_WIDTH];
} stencil_lanes;

HOST_DEVICE void find_stencils(const local_system *s, int order, const int *slots,
                               stencil_lanes *restrict at)
{
    const grid_brick brick = s->mesh.brick;
    const periodic_box box = s->state->box;
    const float widening = s->mesh.widening;
    const int strides[3] = {brick.extent[1] * brick.extent[2], brick.extent[2], 1};
    lanes_load(s->xq, slots, 1, &at->xq);
    FOR_LANES (lane) {
        stencil one;
        at->inside[lane] =
            stencil_find(&brick, &box, order, widening, lane_xyz(&at->xq, lane), &one);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            UNROLL
            for (int k = 0; k < order; k++) {
                at->offset[axis][k][lane] =
                    brick_point(&brick, axis, one.first[axis], k) * strides[axis];
                at->weight[axis][k][lane] = one.along[axis].weight[k];
                at->slope[axis][k][lane] = one.along[axis].slope[k];
            }
        }
    }
}

HOST_DEVICE quad quad_of_lane(const float (*values)[SIMD_WIDTH], int lane)
{
    return (quad){values[0][lane], values[1][lane], values[2][lane], values[3][lane]};
}

HOST_DEVICE bool row_wraps(const stencil_lanes *at, int order, int lane)
{
    return at->offset[2][order - 1][lane] < at->offset[2][0][lane];
}

HOST_DEVICE void slots_from(int first, int end, int slots[SIMD_WIDTH])
{
    const simd_int numbers = simd_lane_numbers() + first;
    *(loose_simd_int *)slots = simd_choose(numbers < end, numbers, (simd_int){0} + first);
}

static void find_planes(const local_system *s, int begin, int end, int *restrict first_planes)
{
    const grid_brick brick = s->mesh.brick;
    const periodic_box box = s->state->box;
    const vec4 *xq = s->xq;
    for (int slot = begin; slot < end; slot++) {
        const float fraction = box_fractions(&box, vec4_xyz(xq[slot])).x;
        const int first = brick_locate(&brick, brick.order, 0, fraction).first;
        first_planes[slot] = xq[slot].w != 0 ? first : -1;
    }
    for (int slot = begin; brick.extent[0] < brick.size[0] && slot < end; slot++) {
        if (xq[slot].w != 0 && first_planes[slot] < 0) {
            report_stray(s, slot);
        }
    }
}

/* Offsets in the brick. */
typedef struct {
    int begin, end;
} plane_range;

HOST_DEVICE void spread_atom(const stencil_lanes *at, int order, int lane, bool wraps,
                             plane_range own, float *charges)
{
    const float charge = at->xq.part[3][lane];
    const quad along_z = quad_of_lane(at->weight[2], lane) * charge;
    quad across[PME_MOST_ORDER];
    ptrdiff_t rows[PME_MOST_ORDER];
    UNROLL
    for (int j = 0; j < order; j++) {
        across[j] = along_z * at->weight[1][j][lane];
        rows[j] = at->offset[1][j][lane];
    }
    UNROLL
    for (int i = 0; i < order; i++) {
        const int plane = at->offset[0][i][lane];
        const float weight = at->weight[0][i][lane];
        if (plane < own.begin || plane >= own.end) {
            continue;
        }
        float *start = charges + plane + at->offset[2][0][lane];
        UNROLL
        for (int j = 0; j < order; j++) {
            if (!wraps) {
                *(loose_quad *)(start + rows[j]) += across[j] * weight;
            }
            UNROLL
            for (int k = wraps ? 0 : 4; k < order; k++) {
                charges[plane + rows[j] + at->offset[2][k][lane]] +=
                    at->weight[2][k][lane] * charge * at->weight[1][j][lane] * weight;
            }
        }
    }
}

/* Slots that follow each other touch rows that overlap in part, and a load must wait for a store
 * that covers part of it. So a batch is taken in strides. */
enum { SPREAD_BATCH = 256 };

HOST_DEVICE void spread_batch(const local_system *s, int order, const int *batch, int count,
                              plane_range own, float *charges)
{
    const int stride = int_ceil_div(count, SIMD_WIDTH);
    for (int first = 0; first < stride; first++) {
        int slots[SIMD_WIDTH];
        int lanes = 0;
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            slots[lane] = batch[int_min(first + lane * stride, count - 1)];
            lanes += first + lane * stride < count;
        }
        stencil_lanes at;
        find_stencils(s, order, slots, &at);
        for (int lane = 0; lane < lanes; lane++) {
            if (!at.inside[lane]) {
                report_stray(s, slots[lane]);
            } else if (row_wraps(&at, order, lane)) {
                spread_atom(&at, order, lane, true, own, charges);
            } else {
                spread_atom(&at, order, lane, false, own, charges);
            }
        }
    }
}

/* It takes one plane more to either side than find_planes calls for, since the two loops need not
 * round alike. */
HOST_DEVICE void spread_planes_of(const local_system *s, int order, const int *first_planes,
                                  cpu_share slots, cpu_share range, float *charges)
{
    const int begin = range.begin;
    const int end = range.end;
    const grid_brick *brick = &s->mesh.brick;
    const int area = brick->extent[1] * brick->extent[2];
    const plane_range own = {begin * area, end * area};
    int batch[SPREAD_BATCH];
    int count = 0;
    for (int first = slots.begin; first < slots.end; first += SIMD_WIDTH) {
        const simd_int numbers = simd_lane_numbers() + first;
        const simd_int planes = *(const loose_simd_int *)(first_planes + first);
        simd_int past = planes - (begin - order);
        past += (past < 0) & brick->size[0];
        past -= (past >= brick->size[0]) & brick->size[0];
        const unsigned touch =
            simd_bits((numbers < slots.end) & (planes >= 0) & (past <= end - begin + order));
        *(loose_simd_int *)(batch + count) = simd_pack(numbers, touch);
        count += __builtin_popcount(touch);
        if (count > SPREAD_BATCH - SIMD_WIDTH || first + SIMD_WIDTH >= slots.end) {
            spread_batch(s, order, batch, count, own, charges);
            count = 0;
        }
    }
}

static void spread_planes(const local_system *s, const int *first_planes, cpu_share slots,
                          cpu_share planes, float *charges)
{
    if (s->mesh.brick.order == 4) {
        spread_planes_of(s, 4, first_planes, slots, planes, charges);
    } else if (s->mesh.brick.order == 5) {
        spread_planes_of(s, 5, first_planes, slots, planes, charges);
    } else {
        spread_planes_of(s, PME_MOST_ORDER, first_planes, slots, planes, charges);
    }
}

/* The part of the potential's gradient that comes from four points of each row, starting at `from`.
 * Each point's share is multiplied by `counts`. */
HOST_DEVICE quad partial_gradient(const stencil_lanes *at, int order, int lane, bool wraps,
                                  int from, quad counts, const float *potential)
{
    const int(*z)[SIMD_WIDTH] = at->offset[2] + from;
    quad sum[3] = {{0}};
    UNROLL
    for (int i = 0; i < order; i++) {
        const float *start = potential + at->offset[0][i][lane] + (wraps ? 0 : z[0][lane]);
        quad plane = {0};
        quad plane_slope = {0};
        UNROLL
        for (int j = 0; j < order; j++) {
            const float *row = start + at->offset[1][j][lane];
            const quad values =
                wraps ? (quad){row[z[0][lane]], row[z[1][lane]], row[z[2][lane]], row[z[3][lane]]}
                      : *(const loose_quad *)row;
            plane += values * at->weight[1][j][lane];
            plane_slope += values * at->slope[1][j][lane];
        }
        sum[0] += plane * at->slope[0][i][lane];
        sum[1] += plane_slope * at->weight[0][i][lane];
        sum[2] += plane * at->weight[0][i][lane];
    }
    const quad weight = quad_of_lane(at->weight[2] + from, lane) * counts;
    const quad slope = quad_of_lane(at->slope[2] + from, lane) * counts;
    return quad_sums(sum[0] * weight, sum[1] * weight, sum[2] * slope);
}

/* Above order 4 a second quad, which overlaps the first, covers the end of each row. */
HOST_DEVICE quad atom_gradient(const stencil_lanes *at, int order, int lane, bool wraps,
                               const float *potential)
{
    const quad rest = {0, 0, order > 5 ? 1.0F : 0.0F, 1};
    quad sum = partial_gradient(at, order, lane, wraps, 0, (quad){1, 1, 1, 1}, potential);
    if (order > 4) {
        sum += partial_gradient(at, order, lane, wraps, order - 4, rest, potential);
    }
    return sum;
}

HOST_DEVICE void gather_slots_of(const local_system *s, int order, int begin, int end)
{
    const grid_brick brick = s->mesh.brick;
    const periodic_box box = s->state->box;
    for (int first = begin; first < end; first += SIMD_WIDTH) {
        int slots[SIMD_WIDTH];
        slots_from(first, end, slots);
        stencil_lanes at;
        find_stencils(s, order, slots, &at);
        vec4 gradients[SIMD_WIDTH];
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            quad *gradient = (quad *)&gradients[lane];
            if (first + lane >= end || at.xq.part[3][lane] == 0) {
                *gradient = (quad){0};
            } else if (!at.inside[lane]) {
                *gradient = (quad){0};
                report_stray(s, slots[lane]);
            } else if (row_wraps(&at, order, lane)) {
                *gradient = atom_gradient(&at, order, lane, true, s->mesh.potential);
            } else {
                *gradient = atom_gradient(&at, order, lane, false, s->mesh.potential);
            }
        }
        vec4_lanes forces;
        FOR_LANES (lane) {
            lane_set_xyz(&forces, lane,
                         mesh_force(&brick, &box, at.xq.part[3][lane], vec4_xyz(gradients[lane])));
            forces.part[3][lane] = 0;
        }
        lanes_put(s->f, slots, 1, &forces, true);
    }
}

static void gather_slots(const local_system *s, int begin, int end)
{
    if (s->mesh.brick.order == 4) {
        gather_slots_of(s, 4, begin, end);
    } else if (s->mesh.brick.order == 5) {
        gather_slots_of(s, 5, begin, end);
    } else {
        gather_slots_of(s, PME_MOST_ORDER, begin, end);
    }
}

const mesh_loops SIMD_TABLE(mesh_loops) = {find_planes, spread_planes, gather_slots};
