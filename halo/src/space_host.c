#include "protocol.h"
#include "space.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

enum { ALIGNMENT = 64 };

static void *host_alloc(size_t bytes)
{
    void *memory = NULL;
    return posix_memalign(&memory, ALIGNMENT, bytes + 1) == 0 ? memset(memory, 0, bytes) : NULL;
}

static halo_status host_upload(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return HALO_OK;
}

static halo_sharing host_sharing(MPI_Comm comm)
{
    (void)comm;
    return (halo_sharing){1, false};
}

/* Shared memory is mapped by whole pages, so this lands on the same byte in every process. */
static char *aligned(char *address)
{
    return address + (ALIGNMENT - (uintptr_t)address % ALIGNMENT) % ALIGNMENT;
}

/* Collective. When a window fails on one rank, Open MPI leaves the others waiting inside the call.
 * So the two usual causes are ruled out first: the address space, and the size of /dev/shm. */
static bool window_has_room(MPI_Comm comm, size_t bytes)
{
    const uint64_t overhead = 1 << 20;
    uint64_t total = bytes + bytes / 16 + overhead;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, comm);
    void *trial = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct statvfs shared;
    int fits = trial != MAP_FAILED && munmap(trial, total) == 0 &&
               (statvfs("/dev/shm", &shared) != 0 || shared.f_blocks == 0 ||
                shared.f_bavail * shared.f_frsize >= total);
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, comm);
    return fits;
}

static halo_status host_window_open(MPI_Comm comm, size_t bytes, const bool *wanted,
                                    halo_window *window)
{
    window->handle = MPI_WIN_NULL;
    if (!window_has_room(comm, bytes)) {
        return HALO_ERROR_MEMORY;
    }
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    char *base = NULL;
    const int result = MPI_Win_allocate_shared((MPI_Aint)(bytes + ALIGNMENT), 1, MPI_INFO_NULL,
                                               comm, &base, &window->handle);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    if (result != MPI_SUCCESS) {
        window->handle = MPI_WIN_NULL;
        return HALO_ERROR_MEMORY;
    }
    window->base = memset(aligned(base), 0, bytes);
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; rank++) {
        MPI_Aint size = 0;
        int unit = 0;
        MPI_Win_shared_query(window->handle, rank, &size, &unit, &base);
        window->peers[rank] = wanted[rank] ? aligned(base) : NULL;
    }
    return HALO_OK;
}

static void host_window_close(MPI_Comm comm, halo_window *window)
{
    MPI_Barrier(comm);
    if (window->handle != MPI_WIN_NULL) {
        MPI_Win_free(&window->handle);
    }
}

static halo_status host_begin(const halo_route *route, halo_stream stream)
{
    (void)stream;
    route_post_credits(route);
    for (int i = 0; i < route->sender_count; i++) {
        route_send(route, i);
    }
    return *route->silent_peer ? HALO_ERROR_TIMEOUT : HALO_OK;
}

static halo_status host_end(const halo_route *route, halo_stream stream)
{
    (void)stream;
    for (int i = 0; i < route->receiver_count; i++) {
        route_receive(route, i);
    }
    return *route->silent_peer ? HALO_ERROR_TIMEOUT : HALO_OK;
}

const halo_space halo_host_space = {
    .alloc = host_alloc,
    .release = free,
    .alloc_staging = host_alloc,
    .release_staging = free,
    .upload = host_upload,
    .sharing = host_sharing,
    .window_open = host_window_open,
    .window_close = host_window_close,
    .begin = host_begin,
    .end = host_end,
};
