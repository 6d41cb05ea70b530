#include "error.h"
#include "site.h"

#include <string.h>

/* Each is true if it holds for all ranks. */
typedef struct {
    bool one_node, one_island, alone, one_fabric, rdma, concurrent, threads, cuda_aware, nvshmem;
} common_ground;

int halo_site_sharers(const halo_site *sites, int count, const halo_site *site)
{
    int sharers = 0;
    for (int rank = 0; rank < count; rank++) {
        sharers += sites[rank].node == site->node && strcmp(sites[rank].gpu, site->gpu) == 0;
    }
    return site->gpu[0] ? sharers : 1;
}

static bool share_a_fabric(const halo_site *a, const halo_site *b)
{
    return a->fabric[0] && strcmp(a->fabric, b->fabric) == 0;
}

static common_ground common_ground_of(const halo_site *sites, int count)
{
    common_ground all = {true, true, true, true, true, true, true, true, true};
    for (int rank = 0; rank < count; rank++) {
        const halo_site *site = &sites[rank];
        all.one_node &= site->node == 0;
        all.one_island &= site->island == 0;
        all.alone &= site->island == rank;
        all.one_fabric &= share_a_fabric(site, sites);
        all.rdma &= site->network && site->network == sites->network && site->gpudirect_rdma;
        all.concurrent &= !site->time_sliced;
        all.threads &= site->threads;
        all.cuda_aware &= site->cuda_aware;
        all.nvshmem &= site->nvshmem;
    }
    return all;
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
    const bool suits_nvshmem = on_device && !all.one_node && (all.one_fabric || all.rdma);
    if (suits_nvshmem && all.nvshmem) {
        return (halo_choice){.mapper = HALO_TRANSPORT_NVSHMEM,
                             .carrier = HALO_TRANSPORT_NVSHMEM,
                             .reason = all.one_fabric ? "NVLink joins the nodes"
                                                      : "the network has GPUDirect RDMA"};
    }
    return (halo_choice){
        .mapper = HALO_TRANSPORT_DIRECT,
        .carrier = on_device && all.threads ? HALO_TRANSPORT_MPI_KERNEL : HALO_TRANSPORT_MPI,
        .reason = all.one_node    ? "some ranks cannot map each other's memory"
                  : suits_nvshmem ? "the ranks are on several nodes, and NVSHMEM is not available"
                  : on_device     ? "the ranks are on several nodes without GPUDirect RDMA"
                                  : "the ranks are on several nodes"};
}

static const char *obstacle_to(const halo_options *options, common_ground all)
{
    const halo_transport last = options->fallback ? options->fallback : options->transport;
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
           : !all.one_node && !all.one_fabric && !all.rdma
               ? "between nodes, nvshmem needs NVLink or GPUDirect RDMA"
               : NULL;
}

halo_status halo_choose(const halo_site *sites, int count, const halo_options *options,
                        halo_choice *choice)
{
    const common_ground all = common_ground_of(sites, count);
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
                            .reason = "as requested"};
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

bool halo_choice_maps(const halo_choice *choice, const halo_site *a, const halo_site *b)
{
    return a == b || (choice->mapper && !choice->always_puts &&
                      (a->island == b->island ||
                       (choice->mapper == HALO_TRANSPORT_NVSHMEM && share_a_fabric(a, b))));
}
