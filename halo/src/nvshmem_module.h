/* The module that holds all use of NVSHMEM. It is loaded only when wanted, so that a program starts
 * without NVSHMEM, and its relocatable device code stays out of every other kernel. */
#ifndef HALO_NVSHMEM_MODULE_H
#define HALO_NVSHMEM_MODULE_H

#include "course.h"

typedef struct {
    char bytes[128];
} nvshmem_ticket;

/* Tells a module of another version. */
#define NVSHMEM_SHARED_BYTES                                                                       \
    (sizeof(halo_course) + sizeof(halo_task) + sizeof(halo_arrival) + sizeof(halo_leg))

/* Functions that return an int return 0 for success. */
typedef struct {
    size_t shared_bytes;
    int (*make_ticket)(nvshmem_ticket *ticket);
    /* Collective, like the next three. */
    int (*start)(const nvshmem_ticket *ticket, int rank, int ranks);
    void (*stop)(void);
    void *(*alloc)(size_t bytes);
    void (*release)(void *memory);
    /* NULL if the peer is not mapped. */
    void *(*map)(const void *memory, int peer);
    /* These two return a cudaError_t. */
    int (*load)(void);
    int (*run)(const halo_course *course, halo_leg leg, halo_stream stream);
} nvshmem_module;

#define NVSHMEM_MODULE_TABLE "halo_nvshmem_module"

#endif
