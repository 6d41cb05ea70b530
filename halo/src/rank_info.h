/* Where each rank is, and what follows from that: a pure choice of transport. */
#ifndef HALO_RANK_INFO_H
#define HALO_RANK_INFO_H

#include "halo.h"

#include <stdbool.h>
#include <string.h>

typedef enum { NETWORK_OTHER, NETWORK_INFINIBAND, NETWORK_ROCE } halo_network;

enum { INFO_NAME_BYTES = 64 };

typedef struct {
    char host[INFO_NAME_BYTES];
    char gpu[INFO_NAME_BYTES];    /* unique within the node; empty for host memory */
    char fabric[INFO_NAME_BYTES]; /* its NVLink domain across nodes, or empty */
    /* Each of these groups is known by its lowest rank. */
    int node;
    int island; /* ranks of a node that can all map each other's memory */
    int nvlink; /* those of an island that are joined by NVLink */
    halo_network network;
    bool gpudirect_rdma;
    bool time_sliced; /* shares its GPU without MPS, so a kernel that waits holds up its peers */
    bool misses_peer; /* it can neither see nor map the GPU of some rank of its node */
    bool threads;     /* MPI_THREAD_MULTIPLE */
    bool cuda_aware;
    bool nvshmem;
} halo_rank_info;

/* How many ranks use this one's GPU, itself included. */
int halo_rank_info_sharers(const halo_rank_info *infos, int count, const halo_rank_info *info);

typedef struct {
    halo_transport mapper;  /* DIRECT or NVSHMEM; AUTO if no rank stores into another */
    halo_transport carrier; /* for the other pairs; AUTO if there can be none */
    bool always_puts;
    bool device_buffers; /* for a CUDA-aware MPI */
    const char *reason;
} halo_choice;

/* `options` are valid. Fails if they ask for what these rank infos cannot do. */
halo_status halo_choose(const halo_rank_info *infos, int count, const halo_options *options,
                        halo_choice *choice);

/* Whether two ranks store into each other. With NVSHMEM this is what to expect of it. */
bool halo_choice_maps(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b);

static inline bool share_a_fabric(const halo_rank_info *a, const halo_rank_info *b)
{
    return a->fabric[0] && strcmp(a->fabric, b->fabric) == 0;
}

enum { CHOICE_NAME_BYTES = 32 };

/* In the words of halo_options_parse. */
void halo_choice_name(const halo_choice *choice, char name[CHOICE_NAME_BYTES]);
const char *halo_transport_name(halo_transport transport);

halo_status halo_options_check(const halo_options *options);

#endif
