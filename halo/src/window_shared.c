/* Host memory that the ranks of a node share. */
#include "window.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

/* Shared memory is mapped by whole pages, so this lands on the same byte in every process. */
static char *aligned(char *address)
{
    return address + (ALIGNMENT - (uintptr_t)address % ALIGNMENT) % ALIGNMENT;
}

/* Collective. When a window fails on one rank, Open MPI leaves the others waiting inside the call.
 * So the two usual causes are ruled out first: the address space, and the size of /dev/shm. */
static bool node_has_room(MPI_Comm node, size_t bytes, bool ready)
{
    const uint64_t overhead = 1 << 20;
    uint64_t total = bytes + bytes / 16 + overhead;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, node);
    void *trial = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct statvfs shared;
    int fits = trial != MAP_FAILED && munmap(trial, total) == 0 && ready &&
               (statvfs("/dev/shm", &shared) != 0 || shared.f_blocks == 0 ||
                shared.f_bavail * shared.f_frsize >= total);
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, node);
    return fits;
}

static halo_status shared_open(halo_context *context, size_t bytes, halo_window *window)
{
    MPI_Win *handle = malloc(sizeof(MPI_Win));
    char *base = NULL;
    bool made = node_has_room(context->node, bytes, handle);
    if (made) {
        MPI_Comm_set_errhandler(context->node, MPI_ERRORS_RETURN);
        made = MPI_Win_allocate_shared((MPI_Aint)(bytes + ALIGNMENT), 1, MPI_INFO_NULL,
                                       context->node, &base, handle) == MPI_SUCCESS;
        MPI_Comm_set_errhandler(context->node, MPI_ERRORS_ARE_FATAL);
    }
    if (!made) {
        free(handle);
        return HALO_FAIL(HALO_ERROR_MEMORY,
                         "out of memory; if /dev/shm is small, use the transport mpi");
    }
    window->handle = handle;
    window->base = memset(aligned(base), 0, bytes);
    return HALO_OK;
}

static char *shared_map(halo_context *context, halo_window *window, int peer)
{
    MPI_Aint size = 0;
    int unit = 0;
    char *base = NULL;
    MPI_Win_shared_query(*(MPI_Win *)window->handle, halo_context_node_rank(context, peer), &size,
                         &unit, &base);
    return aligned(base);
}

static void shared_close(halo_context *context, halo_window *window)
{
    (void)context;
    if (window->handle) {
        MPI_Win_free(window->handle);
        free(window->handle);
    }
}

const halo_mapper halo_shared_mapper = {shared_open, shared_map, shared_close};
