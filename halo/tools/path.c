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
    return (path){.mechanism = choice->mapped->stores_label,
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
    path taken = {.mechanism = choice->unmapped->puts_label};
    const bool joined = a->island == b->island || share_a_fabric(a, b);
    if (joined && choice->always_puts) {
        taken.medium = mapped_medium(a, b);
        taken.why = "the switch put was requested";
        return taken;
    }
    taken.why = joined ? "the transport did not map them, although their GPUs are joined"
                : a->node == b->node ? why_unmapped(a, b)
                                     : "NVLink does not join their nodes";
    return over_network(taken, a, b, true);
}

static const char *buffers_of(const topology *found)
{
    return !found->choice.unmapped->device_buffers || found->memory == HALO_MEMORY_HOST ? NULL
           : found->choice.device_buffers ? " with device buffers"
                                          : " with pinned buffers";
}

/* MPI picks the medium. This is the usual one for the buffers that it is given. */
static path by_ops(const topology *found, const halo_rank_info *a, const halo_rank_info *b)
{
    const bool from_device = found->choice.device_buffers;
    path taken = {.mechanism = found->choice.unmapped->name,
                  .buffers = buffers_of(found),
                  .why = why_unmapped(a, b)};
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
    return halo_transport_puts(found->choice.unmapped) ? by_puts(&found->choice, first, second)
                                                       : by_ops(found, first, second);
}
