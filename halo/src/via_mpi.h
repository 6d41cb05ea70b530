/* The transports mpi, mpi-stream and mpi-kernel, which differ in who drives the channel. */
#ifndef HALO_VIA_MPI_H
#define HALO_VIA_MPI_H

#include "transport.h"

halo_verdict halo_mpi_judge(const halo_job_info *all);

extern const halo_transport_ops halo_mpi_ops, halo_mpi_stream_ops, halo_mpi_kernel_ops;

#endif
