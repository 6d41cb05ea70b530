#include "error.h"
#include "rank_info.h"

#include <string.h>

#define HIDDEN_GPUS                                                                                \
    "the launcher hides the GPUs of a node's ranks from each other; with Slurm, use "              \
    "--gpu-bind=none or --gres-flags=allow-task-sharing"

/* Each is true if it holds for all ranks. */
typedef struct {
    bool one_node, one_island, alone, one_fabric, one_network, rdma;
    bool concurrent, threads, cuda_aware, nvshmem, unhidden;
    bool even; /* the nodes have equally many ranks; found out only where there is NVSHMEM */
} common_ground;

int halo_rank_info_sharers(const halo_rank_info *infos, int count, const halo_rank_info *info)
{
    int sharers = 0;
    for (int rank = 0; rank < count; rank++) {
        sharers += infos[rank].node == info->node && strcmp(infos[rank].gpu, info->gpu) == 0;
    }
    return info->gpu[0] ? sharers : 1;
}

static int ranks_on_node(const halo_rank_info *infos, int count, int node)
{
    int ranks = 0;
    for (int rank = node; rank < count; rank++) {
        ranks += infos[rank].node == node;
    }
    return ranks;
}

/* If not, NVSHMEM fails to start, and that ends the process. */
static bool nodes_are_even(const halo_rank_info *infos, int count)
{
    const int on_first = ranks_on_node(infos, count, 0);
    for (int rank = 1; rank < count; rank++) {
        if (infos[rank].node == rank && ranks_on_node(infos, count, rank) != on_first) {
            return false;
        }
    }
    return true;
}

static common_ground common_ground_of(const halo_rank_info *infos, int count)
{
    common_ground all = {true, true, true, true, true, true, true, true, true, true, true, true};
    for (int rank = 0; rank < count; rank++) {
        const halo_rank_info *info = &infos[rank];
        all.one_node &= info->node == 0;
        all.one_island &= info->island == 0;
        all.alone &= info->island == rank;
        all.one_fabric &= share_a_fabric(info, infos);
        all.one_network &= info->network == infos->network;
        all.rdma &= info->network && info->gpudirect_rdma;
        all.concurrent &= !info->time_sliced;
        all.threads &= info->threads;
        all.cuda_aware &= info->cuda_aware;
        all.nvshmem &= info->nvshmem;
        all.unhidden &= !info->misses_peer;
    }
    all.even = all.nvshmem && nodes_are_even(infos, count);
    return all;
}

static bool gpus_reach_across_nodes(common_ground all)
{
    return all.one_fabric || (all.rdma && all.one_network);
}

/* For GPUs on several nodes. NULL if NVSHMEM suits them. */
static const char *reason_against_nvshmem(common_ground all)
{
    if (!gpus_reach_across_nodes(all)) {
        return all.rdma ? "the ranks are on several nodes with different networks"
                        : "the ranks are on several nodes, and GPUDirect RDMA is missing";
    }
    return !all.nvshmem ? "the ranks are on several nodes, and NVSHMEM is not available"
           : !all.even  ? "the nodes have unequal numbers of ranks, which NVSHMEM refuses"
                        : NULL;
}

static halo_choice choose_freely(common_ground all, bool on_device)
{
    if (!all.concurrent) {
        return (halo_choice){.carrier = HALO_TRANSPORT_MPI,
                             .reason = "ranks share a GPU without MPS"};
    }
    if (all.one_island) {
        return (halo_choice){.mapper = HALO_TRANSPORT_DIRECT,
                             .reason = "the ranks can store into each other's memory"};
    }
    const char *why_mpi = !all.unhidden  ? HIDDEN_GPUS
                          : all.one_node ? "some ranks cannot map each other's memory"
                          : on_device    ? reason_against_nvshmem(all)
                                         : "the ranks are on several nodes";
    if (!why_mpi) {
        return (halo_choice){.mapper = HALO_TRANSPORT_NVSHMEM,
                             .carrier = HALO_TRANSPORT_NVSHMEM,
                             .reason = all.one_fabric ? "NVLink joins the nodes"
                                                      : "the network has GPUDirect RDMA"};
    }
    return (halo_choice){.mapper = HALO_TRANSPORT_DIRECT,
                         .carrier = on_device && all.threads ? HALO_TRANSPORT_MPI_KERNEL
                                                             : HALO_TRANSPORT_MPI,
                         .reason = why_mpi};
}

static const char *obstacle_to(const halo_options *options, common_ground all)
{
    const halo_transport last = options->fallback ? options->fallback : options->transport;
    if ((last == HALO_TRANSPORT_DIRECT || last == HALO_TRANSPORT_NVSHMEM) && !all.unhidden) {
        return HIDDEN_GPUS;
    }
    if (last == HALO_TRANSPORT_DIRECT && !all.one_island) {
        return all.one_node ? "direct needs ranks that can map each other's memory; use auto"
                            : "direct needs all ranks on one node; use auto or direct+mpi";
    }
    if (last >= HALO_TRANSPORT_MPI_STREAM && !all.threads) {
        return "mpi-stream and mpi-kernel need an MPI that was started with MPI_THREAD_MULTIPLE";
    }
    if (last != HALO_TRANSPORT_NVSHMEM) {
        return NULL;
    }
    return options->memory != HALO_MEMORY_DEVICE ? "nvshmem needs a GPU"
           : !all.nvshmem                        ? "NVSHMEM is not available"
           : !all.concurrent                     ? "nvshmem needs MPS where ranks share a GPU"
           : all.one_node && !all.one_island && !all.one_fabric
               ? "on one node, nvshmem needs ranks that can map each other's memory"
           : !all.one_node && !gpus_reach_across_nodes(all)
               ? "between nodes, nvshmem needs NVLink or GPUDirect RDMA on one network"
           : !all.even ? "nvshmem needs the same number of ranks on every node"
                       : NULL;
}

halo_status halo_choose(const halo_rank_info *infos, int count, const halo_options *options,
                        halo_choice *choice)
{
    const common_ground all = common_ground_of(infos, count);
    const char *obstacle = obstacle_to(options, all);
    if (obstacle) {
        return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "%s", obstacle);
    }
    const bool on_device = options->memory == HALO_MEMORY_DEVICE;
    const halo_transport wanted = options->transport;
    *choice =
        wanted == HALO_TRANSPORT_AUTO
            ? choose_freely(all, on_device)
            : (halo_choice){.mapper = wanted < HALO_TRANSPORT_MPI ? wanted : HALO_TRANSPORT_AUTO,
                            .carrier = wanted == HALO_TRANSPORT_DIRECT ? options->fallback : wanted,
                            .reason = wanted == HALO_TRANSPORT_DIRECT && !all.unhidden
                                          ? HIDDEN_GPUS
                                          : "as requested"};
    if (choice->mapper == HALO_TRANSPORT_DIRECT && all.one_island) {
        choice->carrier = HALO_TRANSPORT_AUTO;
    } else if (choice->mapper == HALO_TRANSPORT_DIRECT && all.alone) {
        choice->mapper = HALO_TRANSPORT_AUTO;
    }
    choice->always_puts =
        choice->mapper == HALO_TRANSPORT_NVSHMEM && options->switches & HALO_SWITCH_PUT;
    choice->device_buffers = choice->carrier == HALO_TRANSPORT_MPI && on_device && all.cuda_aware &&
                             !(options->switches & HALO_SWITCH_PINNED);
    return HALO_OK;
}

bool halo_choice_maps(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b)
{
    return a == b || (choice->mapper && !choice->always_puts &&
                      (a->island == b->island ||
                       (choice->mapper == HALO_TRANSPORT_NVSHMEM && share_a_fabric(a, b))));
}
