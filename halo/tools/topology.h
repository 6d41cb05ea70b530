/* Ranks, real or described, and what libhalo chooses for them. */
#ifndef HALO_INFO_TOPOLOGY_H
#define HALO_INFO_TOPOLOGY_H

#include "transport.h"

typedef struct {
    halo_options options;
    bool any_memory; /* device memory if every rank has a GPU, or else host memory */
} request;

/* It starts zeroed. Its arrays are the caller's to free, also after a failure. */
typedef struct {
    int ranks;
    halo_memory memory;
    char why_host_memory[160]; /* empty if it was asked for */
    halo_rank_info *rank_infos;
    halo_choice choice;
    bool *maps; /* [a * ranks + b]: whether the two store into each other */
} topology;

#endif
