/* A kind of memory, and the processor that works on it. */
#ifndef HALO_SPACE_H
#define HALO_SPACE_H

#include "halo.h"
#include "strand.h"

/* Zeroed memory that the other ranks of a node can store into. */
typedef struct {
    char *base;
    char **peers; /* each rank's base as this one sees it; NULL for those not asked for */
    MPI_Win handle;
} halo_window;

/* The worst case over the ranks. */
typedef struct {
    int ranks_per_device;
    int time_sliced; /* ranks take turns on a device, so one that waits holds up its peers */
} halo_sharing;

typedef struct {
    /* Zeroed; NULL on failure. */
    void *(*alloc)(size_t bytes);
    void (*release)(void *memory);
    /* The same, but both the host and the space's processor can reach it. */
    void *(*alloc_staging)(size_t bytes);
    void (*release_staging)(void *memory);
    /* Complete on return. */
    halo_status (*upload)(void *to, const void *from, size_t bytes);

    /* Collective. */
    halo_sharing (*sharing)(MPI_Comm comm);
    /* Collective. `window->peers` is allocated by the caller, and gets an address for each rank in
     * `wanted`. The status is this rank's alone; window_close undoes a failure too. */
    halo_status (*window_open)(MPI_Comm comm, size_t bytes, const bool *wanted,
                               halo_window *window);
    void (*window_close)(MPI_Comm comm, halo_window *window);

    halo_status (*begin)(const halo_route *route, halo_stream stream);
    halo_status (*end)(const halo_route *route, halo_stream stream);
    /* Waits for the stream. NULL where begin and end do their work before they return. */
    halo_status (*finish)(halo_stream stream);
} halo_space;

extern const halo_space halo_host_space;

/* NULL if the library was built without CUDA, or there is no device. */
const halo_space *halo_device_space(void);

#endif
