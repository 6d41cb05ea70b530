/* A context's progress thread. It never calls CUDA, where it could queue behind a stream that is
 * waiting for it. */
#ifndef HALO_PROGRESS_H
#define HALO_PROGRESS_H

#include "channel.h"

/* The thread polls these channels, and exists while there is one. */
halo_status halo_progress_add(halo_mpi_channel *channel);
void halo_progress_remove(halo_mpi_channel *channel);

#endif
