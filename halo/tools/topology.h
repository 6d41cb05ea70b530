/* Ranks, real or described, and what libhalo chooses for them. */
#ifndef HALO_INFO_TOPOLOGY_H
#define HALO_INFO_TOPOLOGY_H

#include "description.h"

typedef struct {
    halo_options options;
    bool any_memory; /* device memory if every rank has a GPU, or else host memory */
} request;

typedef struct {
    int ranks;
    halo_memory memory;
    char why_host_memory[160]; /* empty if it was asked for */
    halo_rank_info *rank_infos;
    halo_choice choice;
    bool *maps; /* [a * ranks + b]: whether the two store into each other */
} topology;

/* Both fill in a zeroed topology, whose arrays the caller frees, also after a failure. */

/* Collective over all ranks. Only rank 0 gets the topology. */
halo_status topology_of_machine(request wanted, topology *found);
halo_status topology_of_description(const description *described, request wanted, topology *found);

/* For topology_of_machine, before MPI starts. */
void topology_precede_mpi(request wanted);

#endif
