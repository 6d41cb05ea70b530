/* Solving and gathering. */
#include "forces/mesh/cuda_stencil.cuh"

/* Gathering sums over an atom's threads by shuffles, so they must be in one warp. */
template <int order> constexpr int warp_atoms = TEAM_SIZE / order;

/* Leaves the sum over the atom's threads in that with k = 0. */
template <int order> STAGE_CODE float sum_over_points(float value, int k)
{
    UNROLL
    for (int distance = 1; distance < order; distance *= 2) {
        const float other = __shfl_down_sync(TEAM_ALL, value, distance);
        value += order == 4 || k + distance < order ? other : 0;
    }
    return value;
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

template <int order> STAGE_CODE void gather_forces(const local_system &s)
{
    const int atom = team_lane() / order;
    const int slot = thread_index() / TEAM_SIZE * warp_atoms<order> + atom;
    const int k = team_lane() % order;
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    stencil at;
    const bool charged =
        atom < warp_atoms<order> && xq.w != 0 && stencil_of(&s, order, slot, k, vec4_xyz(xq), &at);
    const vec3 part = charged ? partial_gradient<order>(&s, &at, k) : vec3_of(0, 0, 0);
    const vec3 gradient =
        vec3_of(sum_over_points<order>(part.x, k), sum_over_points<order>(part.y, k),
                sum_over_points<order>(part.z, k));
    if (charged && k == 0) {
        force_add(local_forces(&s), slot, mesh_force(&s.mesh.brick, &s.state->box, xq.w, gradient));
    }
}

/* A thread for each mode. It also clears the slab's charges, which have been transformed by now. */
template <bool with_sums> STAGE_CODE void solve_mode(const local_system &s, int energy_sum)
{
    const local_mesh *mesh = &s.mesh;
    const int modes = mesh_mode_count(mesh);
    const int index = thread_index();
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    if (index < modes) {
        const int row = index / mesh_row_modes(mesh);
        const grid_mode at = grid_mode_at(&s, row / mesh->slab.count[1],
                                          mesh->slab.first[1] + row % mesh->slab.count[1],
                                          index % mesh_row_modes(mesh));
        const mode_amplitude charge = mesh->modes[index];
        mesh->modes[index] = {at.mode.influence * charge.re, at.mode.influence * charge.im};
        energy = mode_energy(&at, charge, virial);
        for (int k = index; k < slab_points(&mesh->slab, mesh->brick.size); k += modes) {
            mesh->slab_charges[k] = 0;
        }
    }
    if (with_sums) {
        team_add(team_sums(s.sums), energy_sum, energy);
        team_add_tensor(team_sums(s.sums), energy_sum + 1, virial);
    }
}

template <bool with_sums> struct solve_kernel : kernel_defaults {
    local_system s;
    int energy_sum;

    KERNEL_CODE(common) const
    {
        solve_mode<with_sums>(s, energy_sum);
    }
};

template <bool with_sums> static void launch_solve(const mesh_arguments *a, const gpu_queue *queue)
{
    launch_kernel(queue, blocks_for(mesh_mode_count(&a->s->mesh)), false,
                  solve_kernel<with_sums>{{}, *a->s, a->energy_sum});
}

GPU_LAUNCHER(solve_on_gpu)
{
    const mesh_arguments *a = (const mesh_arguments *)arguments;
    (launch->context.kind & STEP_VIRIAL ? launch_solve<true> : launch_solve<false>)(a, queue);
}

template <int order> struct gather_kernel : kernel_defaults {
    local_system s;

    KERNEL_CODE(common) const
    {
        gather_forces<order>(s);
    }
};

template <int order> static void launch_gather(const local_system *s, const gpu_queue *queue)
{
    launch_kernel(queue, blocks_for(TEAM_SIZE * int_ceil_div(s->home_slots, warp_atoms<order>)),
                  false, gather_kernel<order>{{}, *s});
}

GPU_LAUNCHER(gather_on_gpu)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const int order = s->mesh.brick.order;
    (order == 4 ? launch_gather<4> : order == 5 ? launch_gather<5> : launch_gather<6>)(s, queue);
    (void)launch;
}
