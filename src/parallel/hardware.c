#include "parallel/hardware.h"

#include "device/cpu/backend.h"
#include "device/cuda/backend.h"
#include "parallel/machine.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static int count_gpus(const run_options *options, const char **why_none, error *err)
{
    return options->device == DEVICE_CPU ? 0 : cuda_device_count(why_none, err);
}

int hardware_count_gpus(const run_options *options)
{
    const char *why_none = NULL;
    return count_gpus(options, &why_none, &(error){0});
}

/* Whether the topology has a say in which GPU a rank takes. */
static bool gpus_lie_apart(const rank_view *view)
{
    bool apart = false;
    for (int gpu = 1; gpu < view->gpu_count; gpu++) {
        apart |= !CPU_EQUAL(&view->gpus[gpu].near, &view->gpus[0].near);
    }
    return apart;
}

/* The same before MPI has started and after. */
static void view_rank(const run_options *options, rank_view *view)
{
    machine_view(hardware_count_gpus(options), view);
    const char *rank_text = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    const char *ranks_text = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const int rank = rank_text ? (int)strtol(rank_text, NULL, 10) : -1;
    const int ranks = ranks_text ? (int)strtol(ranks_text, NULL, 10) : 0;
    if (view->gpu_count > 0 && rank >= 0 && rank < ranks) {
        hwloc_topology_t machine = gpus_lie_apart(view) ? machine_load_topology() : NULL;
        view->gpu = gpu_assign_early(machine, view, rank, ranks, options);
        view->has_gpu = view->gpu >= 0;
        machine_free_topology(machine);
    }
}

void hardware_precede_mpi(const run_options *options)
{
    if (getenv("OMPI_COMM_WORLD_LOCAL_RANK")) {
        rank_view view;
        view_rank(options, &view);
        if (view.has_gpu) {
            cuda_device_take(view.gpu);
        }
    }
}

/* Collective. */
static const node_view *view_node(const run_options *options, const rank_set *job, bool writes,
                                  arena *pool)
{
    rank_view own;
    view_rank(options, &own);
    own.writes = writes;
    node_view *node = ARENA_NEW(pool, node_view, 1);
    if (job->count == 1) {
        *node = (node_view){memcpy(ARENA_NEW(pool, rank_view, 1), &own, sizeof own), .count = 1};
        return node;
    }
    MPI_Comm comm;
    watchdog_arm(job->dog, NULL);
    MPI_Comm_split_type(job->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_rank(comm, &node->own);
    MPI_Comm_size(comm, &node->count);
    rank_view *views = ARENA_NEW(pool, rank_view, node->count);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, views, sizeof own, MPI_BYTE, comm);
    MPI_Comm_free(&comm);
    watchdog_disarm(job->dog);
    node->ranks = views;
    return node;
}

static bool has_progress_thread(halo_transport transport)
{
    return halo_transport_traits(transport) & HALO_TRAIT_PROGRESS_THREAD;
}

bool hardware_may_have_progress_thread(const halo_options *halo, bool on_gpu, bool one_node)
{
    return has_progress_thread(halo->transport) ||
           (has_progress_thread(halo->fallback) && (on_gpu || !one_node)) ||
           (halo->transport == HALO_TRANSPORT_AUTO && on_gpu);
}

/* Between nodes, NVSHMEM has a thread that drives the network, and spins as libhalo's does. */
static bool may_have_spinning_thread(const halo_options *halo, bool on_gpu, bool one_node)
{
    return hardware_may_have_progress_thread(halo, on_gpu, one_node) ||
           (halo->transport == HALO_TRANSPORT_NVSHMEM && !one_node);
}

static placement_request request_for(const run_options *options, const rank_set *run,
                                     const node_view *node, bool on_gpu)
{
    return (placement_request){
        .options = options,
        .on_gpu = on_gpu,
        .threads = options->threads            ? options->threads
                   : options->total_threads    ? int_max(options->total_threads / run->count, 1)
                   : getenv("OMP_NUM_THREADS") ? omp_get_max_threads()
                                               : 0,
        .has_progress = run->count > 1 && may_have_spinning_thread(&options->transport, on_gpu,
                                                                   node->count >= run->count),
        .openmp_binds = omp_get_proc_bind() != omp_proc_bind_false,
    };
}

/* Collective. The bytes of each rank of this node in turn. */
static void gather_on_node(const rank_set *job, const void *own, int size, void *all)
{
    if (job->count == 1) {
        memcpy(all, own, (size_t)size);
        return;
    }
    MPI_Comm comm;
    watchdog_arm(job->dog, NULL);
    MPI_Comm_split_type(job->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Allgather(own, size, MPI_BYTE, all, size, MPI_BYTE, comm);
    MPI_Comm_free(&comm);
    watchdog_disarm(job->dog);
}

/* Collective. How many ranks of this node give the same name. */
static int count_namesakes(const rank_set *job, const node_view *node, const char *name)
{
    char *names = memory_alloc((size_t)node->count, GPU_NAME_SIZE);
    gather_on_node(job, name, GPU_NAME_SIZE, names);
    int count = 0;
    for (int rank = 0; rank < node->count; rank++) {
        count += strcmp(names + rank * GPU_NAME_SIZE, name) == 0;
    }
    memory_free(names);
    return count;
}

/* Collective. The ranks of this node that use the same GPU as this one, or 0 without any. */
static int count_sharers(const rank_set *job, const node_view *node, int gpu)
{
    const rank_view *own = &node->ranks[node->own];
    const gpu_view none = {0};
    const char *name = gpu < own->gpu_count ? own->gpus[gpu].name : none.name;
    const int sharers = count_namesakes(job, node, name);
    return own->gpu_count > 0 ? sharers : 0;
}

void hardware_share_node(const rank_set *job, const rank_set *run, run_options *options,
                         arena *pool)
{
    const node_view *node = options->node = view_node(options, job, run->rank == 0, pool);
    const rank_view *own = &node->ranks[node->own];
    hwloc_topology_t machine = gpus_lie_apart(own) ? machine_load_topology() : NULL;
    const int gpu = own->gpu_count > 0 ? gpu_assign(machine, node, options, pool)[node->own] : 0;
    machine_free_topology(machine);
    options->transport.gpu_sharers = count_sharers(job, node, gpu);
}

static void place(hwloc_topology_t machine, const node_view *node, const placement_request *request,
                  hardware_choice *choice, error *err)
{
    if (!machine || !placement_choose(machine, node, request, &choice->place)) {
        error_set(err, STATUS_FAILED, "hwloc cannot describe this machine; check it with lstopo");
    }
}

static void check_gpu(int gpu, int present, error *err)
{
    if (gpu >= present) {
        error_set(err, STATUS_BAD_INPUT, "GPU %d is asked for, but the last one here is %d", gpu,
                  present - 1);
    }
}

bool hardware_choose(const run_options *options, const rank_set *ranks, hardware_choice *choice,
                     error *err)
{
    if (options->hardware) {
        *choice = *options->hardware;
        return true;
    }
    arena pool = {0};
    const node_view *node =
        options->node ? options->node : view_node(options, ranks, ranks->rank == 0, &pool);
    const char *why_none = "another rank has no GPU";
    const int present = count_gpus(options, &why_none, err);
    *choice = (hardware_choice){.on_gpu = ranks_sum(ranks, present > 0) == ranks->count};
    const placement_request request = request_for(options, ranks, node, choice->on_gpu);
    hwloc_topology_t machine = machine_load_topology();
    place(machine, node, &request, choice, err);
    const bool is_first_on_node = ranks->rank == 0 || node->own == 0;
    choice->nodes = (int)ranks_sum(ranks, is_first_on_node);
    choice->machines = inventory_take(ranks, machine, &choice->place, is_first_on_node);
    machine_free_topology(machine);
    int64_t sharers =
        options->node || !choice->on_gpu ? 1 : count_sharers(ranks, node, choice->place.gpu);
    ranks_max(ranks, &sharers, 1, err);
    choice->ranks_per_gpu = int_max((int)sharers, 1);
    arena_free(&pool);
    if (choice->on_gpu) {
        check_gpu(choice->place.gpu, present, err);
    } else if (options->device == DEVICE_GPU ||
               (options->device == DEVICE_AUTO && options->gpu_count)) {
        err->blames_peer |= present > 0;
        error_set(err, STATUS_BAD_INPUT, "a GPU was asked for, but there is none to use: %s",
                  why_none);
    } else {
        choice->why_cpu = options->device == DEVICE_CPU ? "-nb cpu is given" : why_none;
    }
    return ranks_agree(ranks, err);
}

/* How many runs this rank has cores for. */
static int count_core_shares(const run_options *options, const rank_set *job,
                             const hardware_choice *whole)
{
    const node_view *node = options->node;
    const int cpus = options->total_threads ? options->total_threads / job->count
                                            : int_min(whole->place.node_cpus / node->count,
                                                      CPU_COUNT(&node->ranks[node->own].allowed));
    const int threads = options->threads || options->total_threads
                            ? options->threads
                            : request_for(options, job, node, false).threads;
    return int_max(cpus / int_max(threads, 1), 1);
}

int hardware_count_places(const run_options *options, const rank_set *job,
                          const hardware_choice *whole)
{
    const bool has_threads = request_for(options, job, options->node, false).threads > 0;
    return whole->on_gpu ? gpu_count_for_rank(options->node, options)
           : has_threads ? count_core_shares(options, job, whole)
                         : 1;
}

/* Each part is placed as if it were a rank. */
const hardware_choice *hardware_divide(const run_options *options, const rank_set *job,
                                       const hardware_choice *whole, int runs, int at_once,
                                       arena *pool, int *count, error *err)
{
    const node_view *node = options->node;
    *count = int_min(runs, whole->on_gpu ? gpu_count_for_rank(node, options)
                           : at_once > 0 ? at_once
                                         : count_core_shares(options, job, whole));
    arena scratch = {0};
    int *counts = ARENA_NEW(&scratch, int, node->count);
    gather_on_node(job, count, sizeof *count, counts);
    node_view parts = node_view_divide(node, counts, &scratch);
    const rank_set alone = ranks_alone();
    placement_request request = request_for(options, &alone, &parts, whole->on_gpu);
    if (options->total_threads && !options->threads) {
        request.threads = int_max(options->total_threads / job->count / *count, 1);
    }
    request.openmp_binds = false;
    hardware_choice *choices = ARENA_NEW(pool, hardware_choice, *count);
    hwloc_topology_t machine = machine_load_topology();
    for (int i = 0; i < *count; i++, parts.own++) {
        choices[i] = *whole;
        place(machine, &parts, &request, &choices[i], err);
        if (whole->on_gpu) {
            check_gpu(choices[i].place.gpu, node->ranks[node->own].gpu_count, err);
        }
    }
    machine_free_topology(machine);
    arena_free(&scratch);
    return choices;
}

double hardware_free_gpu_memory(const hardware_choice *choice)
{
    return choice->on_gpu ? cuda_device_free_bytes(choice->place.gpu) : INFINITY;
}

void hardware_warm_up(const run_options *options, const rank_set *ranks)
{
    hardware_choice choice;
    if (hardware_choose(options, ranks, &choice, &(error){0}) && choice.on_gpu) {
        cuda_device_take(choice.place.gpu);
    }
}

backend *hardware_open(const hardware_choice *choice, const run_options *options, bool may_tune,
                       error *err)
{
    if (options->bind_rank) {
        options->bind_rank(&choice->place);
    }
    backend *device = NULL;
    instruction_set instructions = SET_PORTABLE;
    if (choice->joins_batch) {
        device = cuda_batched_backend_create(choice->place.gpu, options->batches, err);
    } else if (choice->on_gpu) {
        const cuda_request asked = {choice->place.gpu, options->testing.one_stream,
                                    options->batches != NULL};
        device = cuda_backend_create(asked, err);
    } else if (instruction_set_choose(options->testing.instruction_set, &instructions, err)) {
        device = cpu_backend_create(choice->place.threads, instructions);
    }
    if (device) {
        device->may_tune = may_tune;
    }
    return device;
}
