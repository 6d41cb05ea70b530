/* The topology of the ranks that are running, as a context finds it. */
#ifndef HALO_INFO_MACHINE_H
#define HALO_INFO_MACHINE_H

#include "topology.h"

/* Before MPI starts. */
void topology_precede_mpi(request wanted);

/* Collective over all ranks. Only rank 0 gets the topology. */
halo_status topology_of_machine(request wanted, topology *found);

#endif
