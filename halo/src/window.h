/* Zeroed memory that other ranks may be able to store into, and the mappers that make it. */
#ifndef HALO_WINDOW_H
#define HALO_WINDOW_H

#include "context.h"

typedef struct halo_mapper halo_mapper;

typedef struct {
    const halo_mapper *mapper; /* NULL if it is not open */
    char *base;
    void *handle; /* the mapper's */
} halo_window;

struct halo_mapper {
    /* Collective, but the status is this rank's alone. Close undoes a failure too. */
    halo_status (*open)(halo_context *context, size_t bytes, halo_window *window);
    /* Another rank's base as this one sees it, or NULL. */
    char *(*map)(halo_context *context, halo_window *window, int peer);
    /* Collective, once no rank uses the window. */
    void (*close)(halo_context *context, halo_window *window);
};

/* Plain memory; MPI's shared windows; CUDA IPC. */
extern const halo_mapper halo_private_mapper, halo_shared_mapper, halo_ipc_mapper;

/* The one by which the ranks of a node share the context's kind of memory. */
const halo_mapper *halo_node_mapper(const halo_context *context);

/* Collective. On failure there is nothing to close. */
halo_status halo_window_open(halo_context *context, const halo_mapper *mapper, size_t bytes,
                             halo_window *window);
/* Collective. Waits until every rank's device is idle. */
void halo_window_close(halo_context *context, halo_window *window);

/* For this rank too. */
char *halo_window_map(halo_context *context, halo_window *window, int peer);

#endif
