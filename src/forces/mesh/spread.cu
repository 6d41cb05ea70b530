/* Spreading. A warp takes atoms that follow each other in a column, and sums their charges on a
 * tile of the grid before it adds that to the grid. The sum over atoms of (q w_z) (w_x w_y) is a
 * product of matrices for each x, so the tensor cores find it, and no atomics are needed within the
 * tile. Atoms that lie too far apart for one tile take several in turn. */
#include "forces/mesh/cuda_stencil.cuh"

enum { SPREAD_THREADS = 64, TILE_WIDTH = 8, TILE_HEIGHT = 16, ATOMS_PER_PRODUCT = 8 };

/* An atom's weights on the tile. Those along z are times its charge. */
typedef struct ALIGNED(16) {
    float x[TILE_WIDTH], y[TILE_WIDTH], z[TILE_HEIGHT];
    float unused[4]; /* spreads the atoms over the banks */
} tile_weights;

typedef struct {
    int origin[3];
    int offset[3];    /* of this lane's atom */
    unsigned members; /* a bit for each lane whose atom it holds */
} grid_tile;

/* The tensor cores read only 10 bits of a number's fraction, so the rest goes in separately. */
typedef struct {
    unsigned high, low;
} split_float;

STAGE_CODE split_float split(float value)
{
    const unsigned high = __float_as_uint(value) & 0xffffe000U;
    return split_float{high, __float_as_uint(value - __uint_as_float(high))};
}

STAGE_CODE void add_product(float sum[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3,
                            unsigned b0, unsigned b1)
{
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                 : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

/* It holds the first of the atoms that wait, and those that fit in with it. It may wrap around the
 * grid's end, but is no longer than the grid. */
template <int order>
STAGE_CODE grid_tile choose_tile(const grid_brick *brick, const int first[3], unsigned waiting)
{
    grid_tile tile;
    int slack[3];
    bool fits = waiting >> team_lane() & 1;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int size = brick->size[axis];
        slack[axis] = int_min(axis == 2 ? TILE_HEIGHT : TILE_WIDTH, size) - order;
        tile.origin[axis] = __shfl_sync(TEAM_ALL, first[axis], __ffs(waiting) - 1);
        const int apart = first[axis] - tile.origin[axis];
        tile.offset[axis] = 2 * apart >= size   ? apart - size
                            : 2 * apart < -size ? apart + size
                                                : apart;
        fits &= abs(tile.offset[axis]) <= slack[axis];
    }
    const bool is_near = fits;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int least = __reduce_min_sync(TEAM_ALL, is_near ? tile.offset[axis] : 0);
        tile.origin[axis] += least + (tile.origin[axis] + least < 0 ? brick->size[axis] : 0);
        tile.offset[axis] -= least;
        fits &= tile.offset[axis] <= slack[axis];
    }
    tile.members = team_vote(fits);
    return tile;
}

template <int order>
STAGE_CODE void write_weights(const grid_tile *tile, const stencil *at, float charge,
                              tile_weights *own)
{
    UNROLL
    for (int k = 0; k < (2 * TILE_WIDTH + TILE_HEIGHT) / 4; k++) {
        ((float4 *)own)[k] = make_float4(0, 0, 0, 0);
    }
    if (tile->members >> team_lane() & 1) {
        UNROLL
        for (int k = 0; k < order; k++) {
            own->x[tile->offset[0] + k] = at->along[0].weight[k];
            own->y[tile->offset[1] + k] = at->along[1].weight[k];
            own->z[tile->offset[2] + k] = at->along[2].weight[k] * charge;
        }
    }
}

/* In each plane, a lane has the sums at y = 2 (lane % 4) and the next, for z = lane / 4 and then
 * for 8 points above. */
STAGE_CODE void sum_tile(const grid_tile *tile, const tile_weights *atoms,
                         float sums[TILE_WIDTH][4])
{
    const int row = team_lane() / 4;
    NO_UNROLL
    for (int first = 0; first < TEAM_SIZE; first += ATOMS_PER_PRODUCT) {
        if ((uint8_t)(tile->members >> first) == 0) {
            continue;
        }
        const tile_weights *two = atoms + first + 2 * (team_lane() % 4);
        const split_float a[4] = {split(two[0].z[row]), split(two[0].z[row + 8]),
                                  split(two[1].z[row]), split(two[1].z[row + 8])};
        const float y[2] = {two[0].y[row], two[1].y[row]};
        UNROLL
        for (int x = 0; x < TILE_WIDTH; x++) {
            const split_float b[2] = {split(two[0].x[x] * y[0]), split(two[1].x[x] * y[1])};
            add_product(sums[x], a[0].low, a[1].low, a[2].low, a[3].low, b[0].high, b[1].high);
            add_product(sums[x], a[0].high, a[1].high, a[2].high, a[3].high, b[0].low, b[1].low);
            add_product(sums[x], a[0].high, a[1].high, a[2].high, a[3].high, b[0].high, b[1].high);
        }
    }
}

/* Points that no atom reaches may lie outside the brick. Their sums are zero. */
STAGE_CODE void flush_tile(const local_mesh *mesh, const grid_tile *tile,
                           const float sums[TILE_WIDTH][4])
{
    const grid_brick *brick = &mesh->brick;
    UNROLL
    for (int k = 0; k < 4; k++) {
        const int up = team_lane() / 4 + k / 2 * 8;
        const int y = brick_point(brick, 1, tile->origin[1], 2 * (team_lane() % 4) + k % 2);
        const int z = brick_point(brick, 2, tile->origin[2], up);
        float *line = in_registers(mesh->charges + (y * brick->extent[2] + z));
        UNROLL
        for (int x = 0; x < TILE_WIDTH; x++) {
            const unsigned plane = brick_point(brick, 0, tile->origin[0], x);
            if (sums[x][k] != 0) {
                grid_add(line + plane * (brick->extent[1] * brick->extent[2]), sums[x][k],
                         mesh->quantum);
            }
        }
    }
}

template <int order> STAGE_CODE void spread_team(const local_system &s, tile_weights *atoms)
{
    const int slot = thread_index();
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    stencil at = {};
    unsigned waiting = team_vote(xq.w != 0 && stencil_of(&s, order, slot, vec4_xyz(xq), &at));
    while (waiting != 0) {
        const grid_tile tile = choose_tile<order>(&s.mesh.brick, at.first, waiting);
        write_weights<order>(&tile, &at, xq.w, &atoms[team_lane()]);
        team_sync();
        float sums[TILE_WIDTH][4] = {};
        sum_tile(&tile, atoms, sums);
        flush_tile(&s.mesh, &tile, sums);
        team_sync();
        waiting &= ~tile.members;
    }
}

template <int order> struct spread_kernel : kernel_defaults {
    static constexpr int threads = SPREAD_THREADS;
    local_system s;

    KERNEL_CODE(common) const
    {
        __shared__ tile_weights atoms[SPREAD_THREADS];
        spread_team<order>(s, &atoms[threadIdx.x - team_lane()]);
    }
};

template <int order>
static void launch_spread(const local_system *s, const stage_launch *launch, const gpu_queue *queue)
{
    launch_kernel(queue, int_ceil_div(s->home_slots, SPREAD_THREADS), launch->leaves_room_for_fft,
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
