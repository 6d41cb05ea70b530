/* Spreading. A block takes atoms that follow each other in a column, and sums their charges in a
 * tile of shared memory, which saves three quarters of the atomic additions to the grid. The tile
 * is in fixed point, because shared memory adds only integers by itself. Atoms that lie too far
 * apart for a tile, as in a gas or a slanted box, add to the grid directly. */
#include "forces/mesh/cuda_stencil.cuh"

enum { TILE_ATOMS = 32, TILE_POINTS = 3584 };

/* No point gets more than (2/3)^3 of a charge, so this many times the largest fit in an int. */
static const float tile_units = 0x1p31F / (0.3F * TILE_ATOMS);

/* Of the first points of a block's atoms, counted from those of its first atom. */
typedef struct {
    int least[3], most[3];
    int charge; /* the bits of the largest magnitude */
} tile_bounds;

typedef struct {
    int origin[3], extent[3];
} tile_shape;

/* Every thread of the block calls it. */
template <int order>
STAGE_CODE void find_bounds(const int offset[3], float charge, tile_bounds *bounds)
{
    __shared__ tile_bounds of_warp[order];
    tile_bounds own;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        own.least[axis] = __reduce_min_sync(TEAM_ALL, offset[axis]);
        own.most[axis] = __reduce_max_sync(TEAM_ALL, offset[axis]);
    }
    own.charge = __reduce_max_sync(TEAM_ALL, __float_as_int(fabsf(charge)));
    if (team_lane() == 0) {
        of_warp[threadIdx.x / TEAM_SIZE] = own;
    }
    __syncthreads();
    *bounds = of_warp[0];
    UNROLL
    for (int warp = 1; warp < order; warp++) {
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            bounds->least[axis] = min(bounds->least[axis], of_warp[warp].least[axis]);
            bounds->most[axis] = max(bounds->most[axis], of_warp[warp].most[axis]);
        }
        bounds->charge = max(bounds->charge, of_warp[warp].charge);
    }
}

/* Calls add(i, j, share) for each row. */
template <int order, typename adder>
STAGE_CODE void share_out(const stencil *at, float charge, adder add)
{
    UNROLL
    for (int i = 0; i < order; i++) {
        UNROLL
        for (int j = 0; j < order; j++) {
            add(i, j, charge * at->along[0].weight[i] * at->along[1].weight[j]);
        }
    }
}

/* A warp takes a plane at a time, and each lane a point along z. */
template <int order>
STAGE_CODE void flush_tile(const local_mesh *mesh, const tile_shape *shape, const int *tile,
                           float unit)
{
    const grid_brick *brick = &mesh->brick;
    if (team_lane() >= shape->extent[2]) {
        return;
    }
    const int z = brick_point(brick, 2, shape->origin[2], team_lane());
    for (int i = (int)threadIdx.x / TEAM_SIZE; i < shape->extent[0]; i += order) {
        const int x = brick_point(brick, 0, shape->origin[0], i);
        const int plane = x * brick->extent[1] * brick->extent[2] + z;
        const int *rows = tile + i * shape->extent[1] * shape->extent[2] + team_lane();
#pragma unroll 4
        for (int j = 0; j < shape->extent[1]; j++) {
            const int sum = rows[j * shape->extent[2]];
            const int at = plane + brick_point(brick, 1, shape->origin[1], j) * brick->extent[2];
            if (sum != 0) {
                grid_add(mesh->charges + at, (float)sum * unit, mesh->quantum);
            }
        }
    }
}

/* Returns whether a tile can hold the block's atoms. `offset` becomes the atom's within it. */
template <int order>
STAGE_CODE bool shape_tile(const grid_brick *brick, const int reference[3],
                           const tile_bounds *bounds, int offset[3], tile_shape *shape)
{
    bool fits = true;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int origin = reference[axis] + bounds->least[axis];
        shape->origin[axis] = origin < 0 ? origin + brick->size[axis] : origin;
        shape->extent[axis] = bounds->most[axis] - bounds->least[axis] + order;
        offset[axis] -= bounds->least[axis];
        fits &= shape->extent[axis] <= int_min(brick->size[axis], TEAM_SIZE);
    }
    return fits && shape->extent[0] * shape->extent[1] * shape->extent[2] <= TILE_POINTS;
}

template <int order> STAGE_CODE void spread_block(const local_system &s)
{
    __shared__ ALIGNED(16) int tile[TILE_POINTS];
    const grid_brick *brick = &s.mesh.brick;
    const int slot = thread_index() / order;
    const int k = thread_index() % order;
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    const vec3 first = box_fractions(&s.state->box, position_of(&s, (int)blockIdx.x * TILE_ATOMS));
    for (int at = (int)threadIdx.x; at < TILE_POINTS / 4; at += TILE_ATOMS * order) {
        ((int4 *)tile)[at] = make_int4(0, 0, 0, 0);
    }
    stencil at = {};
    const bool charged = xq.w != 0 && stencil_of(&s, order, slot, k, vec4_xyz(xq), &at);
    int reference[3];
    int offset[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int size = brick->size[axis];
        reference[axis] = int_max(brick_locate(brick, order, axis, vec3_at(first, axis)).first, 0);
        const int apart = charged ? at.first[axis] - reference[axis] : 0;
        offset[axis] = 2 * apart >= size ? apart - size : 2 * apart < -size ? apart + size : apart;
    }
    tile_bounds bounds;
    tile_shape shape;
    find_bounds<order>(offset, charged ? xq.w : 0, &bounds);
    const float largest = __int_as_float(bounds.charge);
    const float charge = xq.w * pick<order>(at.along[2].weight, k);
    if (largest > 1e-20F && shape_tile<order>(brick, reference, &bounds, offset, &shape)) {
        int *column =
            tile + (offset[0] * shape.extent[1] + offset[1]) * shape.extent[2] + offset[2] + k;
        if (charged) {
            share_out<order>(&at, charge * (tile_units / largest), [&](int i, int j, float share) {
                atomicAdd(column + (i * shape.extent[1] + j) * shape.extent[2],
                          __float2int_rn(share));
            });
        }
        __syncthreads();
        flush_tile<order>(&s.mesh, &shape, tile, largest / tile_units);
    } else if (charged) {
        float *column = s.mesh.charges + brick_point(brick, 2, at.first[2], k);
        share_out<order>(&at, charge, [&](int i, int j, float share) {
            grid_add(column + stencil_row(brick, &at, i, j), share, s.mesh.quantum);
        });
    }
}

template <int order> struct spread_kernel : kernel_defaults {
    static constexpr int threads = TILE_ATOMS * order;
    local_system s;

    KERNEL_CODE(common) const
    {
        spread_block<order>(s);
    }
};

template <int order>
static void launch_spread(const local_system *s, const stage_launch *launch, const gpu_queue *queue)
{
    launch_kernel(queue, int_ceil_div(s->home_slots, TILE_ATOMS), launch->leaves_room_for_fft,
                  spread_kernel<order>{{}, *s});
}

GPU_LAUNCHER(spread_on_gpu)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const int order = s->mesh.brick.order;
    (order == 4   ? launch_spread<4>
     : order == 5 ? launch_spread<5>
                  : launch_spread<6>)(s, launch, queue);
}
