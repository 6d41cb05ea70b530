/* Device memory that the ranks of a node map through CUDA IPC, each peer when first needed. */
#include "window.h"

#include <stdlib.h>

/* CUDA packs smaller allocations together, and shares only whole blocks of this size. */
enum { IPC_GRANULE = 2 << 20 };

typedef struct {
    halo_ipc_handle handle;
    bool shared;
    void *mapped;
} peer_memory;

static int node_size(const halo_context *context)
{
    int size = 0;
    MPI_Comm_size(context->node, &size);
    return size;
}

static halo_status ipc_open(halo_context *context, size_t bytes, halo_window *window)
{
    window->handle = calloc((size_t)node_size(context), sizeof(peer_memory));
    window->base = context->space->alloc((bytes / IPC_GRANULE + 1) * IPC_GRANULE);
    const halo_status status =
        halo_agree(context->comm, halo_allocated(window->handle && window->base));
    if (status == HALO_OK) {
        peer_memory mine = {0};
        mine.shared = context->space->ipc_export(window->base, &mine.handle);
        MPI_Allgather(&mine, sizeof mine, MPI_BYTE, window->handle, sizeof mine, MPI_BYTE,
                      context->node);
    }
    return status;
}

static char *ipc_map(halo_context *context, halo_window *window, int peer)
{
    peer_memory *theirs = (peer_memory *)window->handle + halo_context_node_rank(context, peer);
    if (theirs->shared && !theirs->mapped) {
        theirs->mapped = context->space->ipc_import(&theirs->handle);
    }
    return theirs->mapped;
}

static void ipc_close(halo_context *context, halo_window *window)
{
    const peer_memory *peers = window->handle;
    for (int i = 0; peers && i < node_size(context); i++) {
        if (peers[i].mapped) {
            context->space->ipc_release(peers[i].mapped);
        }
    }
    MPI_Barrier(context->node);
    context->space->release(window->base);
    free(window->handle);
}

const halo_mapper halo_ipc_mapper = {ipc_open, ipc_map, ipc_close};
