#include "run/hardware.h"

#include "base/memory.h"
#include "cpu/backend.h"
#include "cuda/backend.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { GPU_NAME_SIZE = 96 };

static node_view view_node(const rank_set *ranks)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    node_view node = {0, 1, int_max(CPU_COUNT(&cores), 1), 0};
    if (ranks->count > 1) {
        MPI_Comm comm;
        watchdog_arm(ranks->dog, NULL);
        MPI_Comm_split_type(ranks->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
        MPI_Comm_rank(comm, &node.rank);
        MPI_Comm_size(comm, &node.ranks);
        MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, comm);
        MPI_Comm_free(&comm);
        watchdog_disarm(ranks->dog);
    }
    node.node_cores = int_max(CPU_COUNT(&cores), 1);
    return node;
}

static void choose_threads(const run_options *options, const rank_set *ranks, const node_view *node,
                           hardware_choice *choice)
{
    choice->threads = options->threads         ? options->threads
                      : options->total_threads ? int_max(options->total_threads / ranks->count, 1)
                      : getenv("OMP_NUM_THREADS")
                          ? omp_get_max_threads()
                          : int_clamp(node->node_cores / node->ranks, 1, node->own_cores);
    /* As in mdrun, a run that leaves cores free is not pinned unasked, since others may use them.
     */
    const bool fills_node = choice->threads * node->ranks == node->node_cores;
    const bool wanted = options->pin == PIN_ON || (options->pin == PIN_AUTO && fills_node);
    const bool bound_already =
        node->own_cores < node->node_cores || omp_get_proc_bind() != omp_proc_bind_false;
    const bool fits = choice->threads * node->ranks <= node->node_cores;
    choice->first_core =
        wanted && fits && !bound_already && !choice->on_gpu ? node->rank * choice->threads : -1;
}

static void choose_gpu(const run_options *options, const node_view *node, int present,
                       hardware_choice *choice, error *err)
{
    const int usable = options->gpu_count ? options->gpu_count : present;
    const int turn = node->ranks <= usable ? node->rank : node->rank * usable / node->ranks;
    choice->gpu = options->gpu_count ? options->gpus[turn] : turn;
    if (choice->gpu >= present) {
        error_set(err, STATUS_BAD_INPUT, "-gpu_id names GPU %d, but the last one here is %d",
                  choice->gpu, present - 1);
    }
}

void hardware_precede_mpi(const run_options *options)
{
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    const char *ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char *why_none = NULL;
    if (!rank || !ranks || options->device == DEVICE_CPU || options->reproducible) {
        return;
    }
    const node_view node = {.rank = (int)strtol(rank, NULL, 10),
                            .ranks = (int)strtol(ranks, NULL, 10)};
    const int present = cuda_device_count(&why_none);
    if (present > 0 && node.rank >= 0 && node.rank < node.ranks) {
        hardware_choice choice = {0};
        choose_gpu(options, &node, present, &choice, &(error){0});
        cuda_device_take(choice.gpu);
    }
}

/* A launcher may show each rank other GPUs, so their numbers alone cannot be compared. */
static void name_gpu(int gpu, char name[GPU_NAME_SIZE])
{
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    for (int skipped = 0; entry && skipped < gpu; skipped++) {
        entry = strchr(entry, ',');
        entry = entry ? entry + 1 : NULL;
    }
    if (entry) {
        snprintf(name, GPU_NAME_SIZE, "%.*s", (int)strcspn(entry, ","), entry);
    } else {
        snprintf(name, GPU_NAME_SIZE, "%d", gpu);
    }
}

/* Collective. How many ranks of this node give the same name. */
static int count_namesakes(const rank_set *job, const node_view *node, const char *name)
{
    char *names = memory_alloc((size_t)node->ranks, GPU_NAME_SIZE);
    MPI_Comm comm;
    watchdog_arm(job->dog, NULL);
    MPI_Comm_split_type(job->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Allgather(name, GPU_NAME_SIZE, MPI_CHAR, names, GPU_NAME_SIZE, MPI_CHAR, comm);
    MPI_Comm_free(&comm);
    watchdog_disarm(job->dog);
    int count = 0;
    for (int rank = 0; rank < node->ranks; rank++) {
        count += strcmp(names + rank * GPU_NAME_SIZE, name) == 0;
    }
    free(names);
    return count;
}

void hardware_share_node(const rank_set *job, run_options *options)
{
    options->node = view_node(job);
    const char *why_none = NULL;
    const int present =
        options->device == DEVICE_CPU || options->reproducible ? 0 : cuda_device_count(&why_none);
    char name[GPU_NAME_SIZE] = "";
    if (present > 0) {
        hardware_choice choice = {0};
        choose_gpu(options, &options->node, present, &choice, &(error){0});
        name_gpu(choice.gpu, name);
    }
    const int sharers = job->count > 1 ? count_namesakes(job, &options->node, name) : 1;
    options->transport.gpu_sharers = present > 0 ? sharers : 0;
}

bool hardware_choose(const run_options *options, const rank_set *ranks, hardware_choice *choice,
                     error *err)
{
    *choice = (hardware_choice){0};
    const node_view node = options->node.ranks > 0 ? options->node : view_node(ranks);
    const char *why_none = options->reproducible
                               ? "-reprod needs the CPU, as a GPU adds forces in no fixed order"
                               : "another rank has no GPU";
    const int present =
        options->device == DEVICE_CPU || options->reproducible ? 0 : cuda_device_count(&why_none);
    choice->on_gpu = ranks_sum(ranks, present > 0) == ranks->count;
    if (choice->on_gpu) {
        choose_gpu(options, &node, present, choice, err);
    } else if (options->device == DEVICE_GPU ||
               (options->device == DEVICE_AUTO && options->gpu_count)) {
        error_set(err, STATUS_BAD_INPUT, "a GPU was asked for, but there is none to use: %s",
                  why_none);
    } else if (options->device == DEVICE_AUTO) {
        choice->why_cpu = why_none;
    }
    choose_threads(options, ranks, &node, choice);
    return ranks_agree(ranks, err);
}

backend *hardware_open(const hardware_choice *choice, bool long_run, error *err)
{
    return choice->on_gpu ? cuda_backend_create(choice->gpu, err)
                          : cpu_backend_create(choice->threads, long_run, err);
}

void hardware_pin_threads(const hardware_choice *choice)
{
    cpu_set_t allowed;
    if (choice->first_core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
#pragma omp parallel num_threads(choice->threads)
    {
        int skip = choice->first_core + omp_get_thread_num();
        for (size_t core = 0; core < CPU_SETSIZE; core++) {
            if (CPU_ISSET(core, &allowed) && skip-- == 0) {
                cpu_set_t one;
                CPU_ZERO(&one);
                CPU_SET(core, &one);
                sched_setaffinity(0, sizeof one, &one);
            }
        }
    }
}
