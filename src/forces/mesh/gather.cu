/* Solving and gathering. */
#include "forces/mesh/cuda_stencil.cuh"

/* Where the stencil's row (i, j) starts in the brick. */
STAGE_CODE int stencil_row(const grid_brick *brick, const stencil *at, int i, int j)
{
    return (brick_point(brick, 0, at->first[0], i) * brick->extent[1] +
            brick_point(brick, 1, at->first[1], j)) *
           brick->extent[2];
}

/* Of the potential, for an atom. */
template <int order> STAGE_CODE vec3 gradient_at(const local_mesh *mesh, const stencil *at)
{
    const grid_brick *brick = &mesh->brick;
    const float *columns[order];
    UNROLL
    for (int k = 0; k < order; k++) {
        columns[k] = in_registers(mesh->potential + brick_point(brick, 2, at->first[2], k));
    }
    vec3 sum = vec3_of(0, 0, 0);
    UNROLL
    for (int i = 0; i < order; i++) {
        vec3 plane = vec3_of(0, 0, 0);
        UNROLL
        for (int j = 0; j < order; j++) {
            const unsigned start = stencil_row(brick, at, i, j);
            float row = 0;
            float row_slope = 0;
            UNROLL
            for (int k = 0; k < order; k++) {
                const float value = __ldg(columns[k] + start);
                row += value * at->along[2].weight[k];
                row_slope += value * at->along[2].slope[k];
            }
            plane.x += row * at->along[1].weight[j];
            plane.y += row * at->along[1].slope[j];
            plane.z += row_slope * at->along[1].weight[j];
        }
        sum.x += plane.x * at->along[0].slope[i];
        sum.y += plane.y * at->along[0].weight[i];
        sum.z += plane.z * at->along[0].weight[i];
    }
    return sum;
}

/* A thread for each atom. */
template <int order> STAGE_CODE void gather_forces(const local_system &s)
{
    const int slot = thread_index();
    const vec4 xq = s.xq[slot < s.home_slots ? slot : s.slots];
    stencil at;
    if (xq.w != 0 && stencil_of(&s, order, slot, vec4_xyz(xq), &at)) {
        const vec3 gradient = gradient_at<order>(&s.mesh, &at);
        force_add(local_coarse_forces(&s), slot,
                  mesh_force(&s.mesh.brick, &s.state->box, xq.w, gradient));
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
    launch_kernel(queue, blocks_for(s->home_slots), false, gather_kernel<order>{{}, *s});
}

GPU_LAUNCHER(gather_on_gpu)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const int order = s->mesh.brick.order;
    (order == 4 ? launch_gather<4> : order == 5 ? launch_gather<5> : launch_gather<6>)(s, queue);
    (void)launch;
}
