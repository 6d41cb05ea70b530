/* NVSHMEM belongs to the process: it starts once, among one group of ranks, and stops with MPI.
 * Its allocations are collective, so they must come in one order. Therefore the contexts that use
 * it at any one time must all have been created by one thread. */
#ifndef HALO_NVSHMEM_PROCESS_H
#define HALO_NVSHMEM_PROCESS_H

#include "context.h"

/* Collective, once the module is loaded. Counts the context as a user, and starts NVSHMEM if need
 * be. Fails if the process uses it among other ranks, or from another thread. */
halo_status halo_nvshmem_join(halo_context *context);
/* Once for each join that has succeeded. */
void halo_nvshmem_leave(void);

/* For the results of the module's functions. */
halo_status halo_nvshmem_status(int result, const char *doing);

#endif
