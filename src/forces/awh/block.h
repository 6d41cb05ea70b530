/* The biases as a block of the energy file, which gmx awh reads. */
#ifndef SUNDOG_FORCES_AWH_BLOCK_H
#define SUNDOG_FORCES_AWH_BLOCK_H

#include "forces/awh/biases.h"

/* From the reports that wait on the back end. `pool` owns the lists. */
edr_block biases_block(const host_bias *biases, int count, backend *device, arena *pool);

#endif
