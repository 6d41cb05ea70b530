#include "forces/mesh/mesh.h"

#include "core/exchanges.h"
#include "forces/mesh/cpu_fft.h"
#include "forces/mesh/cuda_fft.h"
#include "forces/mesh/dft.h"

static const stage spread_stage = {spread_on_cpu, IF_CUDA(spread_on_gpu)};
static const stage transform_stage = {transform_on_cpu, IF_CUDA(transform_on_gpu)};
static const stage solve_stage = {solve_on_cpu, IF_CUDA(solve_on_gpu)};
static const stage gather_stage = {gather_on_cpu, IF_CUDA(gather_on_gpu)};

/* By on_gpu. */
static const struct {
    void *(*create)(const local_mesh *mesh, backend *device);
    void (*destroy)(void *fft);
} ffts[2] = {{cpu_fft_create, cpu_fft_destroy},
             {IF_CUDA(cuda_fft_create), IF_CUDA(cuda_fft_destroy)}};

static void drop_fft(mesh_forces *mesh)
{
    if (mesh->fft) {
        ffts[mesh->on_gpu].destroy(mesh->fft);
        mesh->fft = NULL;
    }
}

_Static_assert(SUM_VIRIAL == ENERGY_MESH + 1, "the virial follows the energy");

const local_mesh *mesh_arrays(const mesh_forces *mesh, const engine *e)
{
    return mesh->on == STREAM_MESH ? &e->s.mesh : &mesh->own;
}

static bool is_replicated(const engine *e)
{
    return e->s.mesh.dft.blocks != NULL;
}

/* With one domain the slab and the brick are the whole grid. */
static void make_own_arrays(local_mesh *own, engine *e)
{
    *own = e->s.mesh;
    const size_t bytes = (size_t)brick_points(&own->brick) * sizeof(float);
    own->charges = own->slab_charges = engine_upload(e, NULL, bytes);
    own->potential = own->slab_potential = engine_upload(e, NULL, bytes);
    const size_t mode_bytes = (size_t)mesh_brick_modes(own) * sizeof(mode_amplitude);
    if (is_replicated(e)) {
        own->dft.planes = own->dft.own_planes = engine_upload(e, NULL, mode_bytes);
        own->dft.solved = engine_upload(e, NULL, mode_bytes);
    } else {
        own->modes = engine_upload(e, NULL, mode_bytes);
    }
}

/* What was made for another grid or window is of no more use. */
static void follow_grid(mesh_forces *mesh, const float *corrections)
{
    if (mesh->corrections != corrections) {
        mesh->corrections = corrections;
        mesh->own = (local_mesh){0};
        drop_fft(mesh);
    }
}

void mesh_prepare(mesh_forces *mesh, engine *e)
{
    follow_grid(mesh, e->s.mesh.corrections);
    const local_mesh *local = &e->s.mesh;
    if (mesh->on != STREAM_MESH && !mesh->own.charges) {
        make_own_arrays(&mesh->own, e);
    }
    mesh->own.dft.blocks = local->dft.blocks;
    mesh->on_gpu = e->device->on_gpu;
    if (!slabs_are_same(&mesh->slab, &local->slab)) {
        drop_fft(mesh);
        mesh->slab = local->slab;
    }
    if (local->modes && !mesh->fft) {
        mesh->fft = ffts[mesh->on_gpu].create(local, e->device);
    }
    if (e->s.model.ewald && !mesh->on_gpu) {
        cpu_spreading_prepare(&mesh->spreading, &e->s, e->device->sum_copies);
    }
}

void mesh_destroy(mesh_forces *mesh)
{
    drop_fft(mesh);
    cpu_spreading_destroy(&mesh->spreading);
}

static void run(const mesh_forces *mesh, engine *e, launch what)
{
    local_system s = e->s;
    s.mesh = *mesh_arrays(mesh, e);
    const mesh_arguments a = {&s, mesh->fft, &mesh->spreading, mesh->energy_sum};
    what.arguments = &a;
    engine_launch(e, what);
}

void mesh_spread(const mesh_forces *mesh, engine *e, step_kind kind)
{
    run(mesh, e,
        (launch){&spread_stage, .kind = kind, .on = mesh->on, .counts_as = PHASE_SPREAD,
                 .leaves_room_for_fft = engine_is_small(e)});
}

static void on_slab(const mesh_forces *mesh, engine *e, const stage *which, int detail,
                    step_kind kind)
{
    if (e->s.mesh.modes) {
        run(mesh, e,
            (launch){which, .kind = kind, .detail = detail, .on = mesh->on,
                     .counts_as = PHASE_TRANSFORM});
    }
}

static void exchange_in_turn(engine *e, exchange_call call, halo_exchange *which)
{
    if (e->ranks->count > 1) {
        engine_order(e, STREAM_MESH, STREAM_HALO);
        exchange(e, STREAM_HALO, call, which);
        engine_order(e, STREAM_HALO, STREAM_MESH);
    }
}

static void solve_replicated(const mesh_forces *mesh, engine *e, step_kind kind)
{
    dft_arguments a = {e->s, mesh->energy_sum};
    a.s.mesh = *mesh_arrays(mesh, e);
    const local_mesh *local = &a.s.mesh;
    launch what = {.arguments = &a, .kind = kind, .on = mesh->on, .counts_as = PHASE_TRANSFORM};
    what.stage = &dft_planes_stage;
    what.items = dft_planes_items(&local->brick);
    engine_launch(e, what);
    exchange_in_turn(e, halo_fill, e->halo.fill_planes);
    what.stage = &dft_lines_stage;
    what.items = dft_lines_items(local);
    engine_launch(e, what);
    what.stage = &dft_potential_stage;
    what.items = dft_potential_items(&local->brick);
    engine_launch(e, what);
}

static void solve_in_slabs(const mesh_forces *mesh, engine *e, step_kind kind)
{
    exchange_in_turn(e, halo_reduce, e->halo.reduce_charges);
    on_slab(mesh, e, &transform_stage, FORWARD_PLANES, kind);
    if (e->plan->fft_ranks > 1) {
        exchange_in_turn(e, halo_fill, e->halo.fill_lines);
        on_slab(mesh, e, &transform_stage, FORWARD_LINES, kind);
    }
    on_slab(mesh, e, &solve_stage, 0, kind);
    if (e->plan->fft_ranks > 1) {
        on_slab(mesh, e, &transform_stage, INVERSE_LINES, kind);
        exchange_in_turn(e, halo_fill, e->halo.fill_planes);
    }
    on_slab(mesh, e, &transform_stage, INVERSE_PLANES, kind);
}

void mesh_solve(const mesh_forces *mesh, engine *e, step_kind kind)
{
    (is_replicated(e) ? solve_replicated : solve_in_slabs)(mesh, e, kind);
}

stream_id mesh_gather_stream(const engine *e)
{
    return e->ranks->count == 1 || is_replicated(e) ? STREAM_MESH : STREAM_HALO;
}

void mesh_gather(const mesh_forces *mesh, engine *e, step_kind kind)
{
    run(mesh, e,
        (launch){&gather_stage, .kind = kind, .on = mesh_gather_stream(e),
                 .counts_as = PHASE_GATHER});
}

void mesh_fill_potential(engine *e)
{
    if (mesh_gather_stream(e) == STREAM_HALO) {
        engine_order(e, STREAM_MESH, STREAM_HALO);
        exchange(e, STREAM_HALO, halo_fill, e->halo.fill_potential);
    }
}
