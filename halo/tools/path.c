#include "path.h"

#include <string.h>

static const char shared_memory[] = "shared memory";

/* Of two ranks that can map each other. */
static const char *mapped_medium(const halo_rank_info *a, const halo_rank_info *b)
{
    return !a->gpu[0]                                       ? shared_memory
           : a->node != b->node                             ? "NVLink across nodes"
           : strcmp(a->gpu, b->gpu) == 0                    ? "the same GPU"
           : a->nvlink == b->nvlink || share_a_fabric(a, b) ? "NVLink in the node"
                                                            : "PCIe peer access";
}

/* `from_device`: the network is handed the GPU's own memory. */
static path over_network(path taken, const halo_rank_info *a, const halo_rank_info *b,
                         bool from_device)
{
    const halo_network network = a->network == b->network ? a->network : NETWORK_OTHER;
    taken.medium = network == NETWORK_INFINIBAND ? "InfiniBand"
                   : network == NETWORK_ROCE     ? "RoCE"
                                                 : "another network";
    if (a->gpu[0]) {
        const bool available = network && a->gpudirect_rdma && b->gpudirect_rdma;
        taken.gpudirect_rdma = !available    ? "not available"
                               : from_device ? "used"
                                             : "available but not used";
    }
    return taken;
}

static path by_stores(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b)
{
    return (path){.mechanism =
                      choice->mapper == HALO_TRANSPORT_NVSHMEM ? "NVSHMEM stores" : "direct stores",
                  .medium = mapped_medium(a, b),
                  .why = a->node == b->node ? "they are on one node and can map each other's memory"
                                            : "their nodes are in one NVLink domain"};
}

static const char *why_unmapped(const halo_rank_info *a, const halo_rank_info *b)
{
    return a->node != b->node ? "they are on different nodes"
           : a->gpu[0]        ? "their GPUs lack peer access, or are hidden from each other"
                              : "their node has no room for shared memory";
}

static path by_puts(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b)
{
    path taken = {.mechanism = "NVSHMEM put-with-signal"};
    const bool joined = a->island == b->island || share_a_fabric(a, b);
    if (joined && choice->always_puts) {
        taken.medium = mapped_medium(a, b);
        taken.why = "the switch put was requested";
        return taken;
    }
    taken.why = joined               ? "NVSHMEM did not map them, although their GPUs are joined"
                : a->node == b->node ? why_unmapped(a, b)
                                     : "NVLink does not join their nodes";
    return over_network(taken, a, b, true);
}

static const char *mpi_mechanism(const topology *found)
{
    const halo_transport carrier = found->choice.carrier;
    return carrier != HALO_TRANSPORT_MPI       ? halo_transport_name(carrier)
           : found->memory == HALO_MEMORY_HOST ? "mpi"
           : found->choice.device_buffers      ? "mpi with device buffers"
                                               : "mpi with pinned buffers";
}

/* MPI picks the medium. This is the usual one for the buffers that it is given. */
static path by_mpi(const topology *found, const halo_rank_info *a, const halo_rank_info *b)
{
    const bool from_device = found->choice.device_buffers;
    path taken = {.mechanism = mpi_mechanism(found), .why = why_unmapped(a, b)};
    if (a->node != b->node) {
        return over_network(taken, a, b, from_device);
    }
    const bool joined = a->island == b->island;
    taken.medium = joined && from_device ? mapped_medium(a, b) : shared_memory;
    taken.why =
        joined ? "they could map each other's memory, but this transport maps none" : taken.why;
    return taken;
}

path path_between(const topology *found, int a, int b)
{
    const halo_rank_info *first = &found->rank_infos[a];
    const halo_rank_info *second = &found->rank_infos[b];
    if (found->maps[(size_t)a * (size_t)found->ranks + (size_t)b]) {
        return by_stores(&found->choice, first, second);
    }
    return found->choice.carrier == HALO_TRANSPORT_NVSHMEM ? by_puts(&found->choice, first, second)
                                                           : by_mpi(found, first, second);
}
