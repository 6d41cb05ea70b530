/* The parts of halo-info's output. */
#ifndef HALO_INFO_PRINT_H
#define HALO_INFO_PRINT_H

#include "topology.h"

/* A table. Consecutive ranks that are alike share a row. */
void print_ranks(const topology *found);

/* Each different path, and under it the pairs that take it. Fails only for lack of memory. */
halo_status print_pairs(const topology *found);

#endif
