#include "machine.h"

#include "context.h"
#include "create_context.h"
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open MPI 5 takes its CUDA paths only if a GPU is in use when it starts. */
void topology_precede_mpi(request wanted)
{
    const char *rank_on_node = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (rank_on_node && wanted.options.memory == HALO_MEMORY_DEVICE) {
        gpu_take(abs((int)strtol(rank_on_node, NULL, 10)));
    }
}

/* Collective. */
static halo_status take_gpus(void)
{
    MPI_Comm node;
    int rank_on_node = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    return halo_agree(MPI_COMM_WORLD, gpu_take(rank_on_node));
}

/* Collective. */
static halo_status gather(const halo_context *context, topology *found)
{
    const size_t ranks = (size_t)context->ranks;
    halo_status status = HALO_OK;
    if (context->rank == 0) {
        found->ranks = context->ranks;
        found->choice = context->choice;
        found->rank_infos = calloc(ranks, sizeof *found->rank_infos);
        found->maps = calloc(ranks * ranks, sizeof *found->maps);
        status = halo_allocated(found->rank_infos && found->maps);
        if (status == HALO_OK) {
            memcpy(found->rank_infos, context->rank_infos, ranks * sizeof *found->rank_infos);
        }
    }
    status = halo_agree(context->comm, status);
    if (status == HALO_OK) {
        MPI_Gather(context->maps, context->ranks, MPI_C_BOOL, found->maps, context->ranks,
                   MPI_C_BOOL, 0, context->comm);
    }
    return status;
}

halo_status topology_of_machine(request wanted, topology *found)
{
    halo_status status = wanted.options.memory == HALO_MEMORY_DEVICE ? take_gpus() : HALO_OK;
    if (status != HALO_OK && !wanted.any_memory) {
        return status;
    }
    if (status != HALO_OK) {
        snprintf(found->why_host_memory, sizeof found->why_host_memory, "%s", halo_error_text());
        wanted.options.memory = HALO_MEMORY_HOST;
    }
    found->memory = wanted.options.memory;
    halo_context *context = NULL;
    status = halo_context_open(MPI_COMM_WORLD, &wanted.options, true, &context);
    status = status == HALO_OK ? gather(context, found) : status;
    halo_context_destroy(context);
    return status;
}
