/* Spreading and gathering. An atom has a thread for each of its points along z, so that a warp
 * touches the grid in runs. */
#include "cuda/kernel.cuh"
#include "stages/mesh.h"

/* Gathering sums over an atom's threads by shuffles, so it rounds them up to a power of two. */
template <int order> constexpr int gather_threads = order > 4 ? 8 : 4;

/* values[k], without indexing an array that should stay in registers. */
template <int order> STAGE_CODE float pick(const float values[PME_MOST_ORDER], int k)
{
    const float low = k < 2 ? (k == 0 ? values[0] : values[1]) : (k == 2 ? values[2] : values[3]);
    return order == 4 || k < 4 ? low : (k == 4 ? values[4] : values[order - 1]);
}

template <int order>
static __global__ void __launch_bounds__(BLOCK_THREADS) spread_kernel(SYSTEM_PARAMETER s)
{
    const int slot = thread_index() / order;
    const int k = thread_index() % order;
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    stencil at;
    if (xq.w == 0 || !stencil_of(&s, order, slot, vec4_xyz(xq), &at)) {
        return;
    }
    const grid_brick *brick = &s.mesh.brick;
    float *column = s.mesh.charges + brick_point(brick, 2, at.first[2], k);
    const float charge = xq.w * pick<order>(at.along[2].weight, k);
    UNROLL
    for (int i = 0; i < order; i++) {
        UNROLL
        for (int j = 0; j < order; j++) {
            atomicAdd(column + stencil_row(brick, &at, i, j),
                      charge * at.along[0].weight[i] * at.along[1].weight[j]);
        }
    }
}

/* The part of the potential's gradient that comes from the points at z index k. */
template <int order>
STAGE_CODE vec3 partial_gradient(const local_system *s, const stencil *at, int k)
{
    const grid_brick *brick = &s->mesh.brick;
    const float *column = s->mesh.potential + brick_point(brick, 2, at->first[2], k);
    vec3 sum = vec3_of(0, 0, 0);
    UNROLL
    for (int i = 0; i < order; i++) {
        float plane = 0;
        float plane_slope = 0;
        UNROLL
        for (int j = 0; j < order; j++) {
            const float value = __ldg(column + stencil_row(brick, at, i, j));
            plane += value * at->along[1].weight[j];
            plane_slope += value * at->along[1].slope[j];
        }
        sum.x += plane * at->along[0].slope[i];
        sum.y += plane_slope * at->along[0].weight[i];
        sum.z += plane * at->along[0].weight[i];
    }
    const float weight = pick<order>(at->along[2].weight, k);
    return vec3_of(sum.x * weight, sum.y * weight, sum.z * pick<order>(at->along[2].slope, k));
}

template <int order>
static __global__ void __launch_bounds__(BLOCK_THREADS) gather_kernel(SYSTEM_PARAMETER s)
{
    const int slot = thread_index() / gather_threads<order>;
    const int k = thread_index() % gather_threads<order>;
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    stencil at;
    const bool charged = (order == gather_threads<order> || k < order) && xq.w != 0 &&
                         stencil_of(&s, order, slot, vec4_xyz(xq), &at);
    vec3 gradient = charged ? partial_gradient<order>(&s, &at, k) : vec3_of(0, 0, 0);
    UNROLL
    for (int distance = 1; distance < gather_threads<order>; distance *= 2) {
        gradient.x += __shfl_xor_sync(TEAM_ALL, gradient.x, distance);
        gradient.y += __shfl_xor_sync(TEAM_ALL, gradient.y, distance);
        gradient.z += __shfl_xor_sync(TEAM_ALL, gradient.z, distance);
    }
    if (charged && k == 0) {
        force_add(&s.f[slot], mesh_force(&s, xq.w, gradient));
    }
}

void launch_spread(const local_system *s, cudaStream_t stream)
{
    const int order = s->mesh.brick.order;
    const auto kernel = order == 4   ? spread_kernel<4>
                        : order == 5 ? spread_kernel<5>
                                     : spread_kernel<6>;
    kernel<<<blocks_for(order * s->home_slots), BLOCK_THREADS, 0, stream>>>(*s);
}

template <int order> static void launch_gather_of(const local_system *s, cudaStream_t stream)
{
    const int blocks = blocks_for(gather_threads<order> * s->home_slots);
    gather_kernel<order><<<blocks, BLOCK_THREADS, 0, stream>>>(*s);
}

void launch_gather(const local_system *s, cudaStream_t stream)
{
    const int order = s->mesh.brick.order;
    const auto launch = order == 4   ? launch_gather_of<4>
                        : order == 5 ? launch_gather_of<5>
                                     : launch_gather_of<6>;
    launch(s, stream);
}
