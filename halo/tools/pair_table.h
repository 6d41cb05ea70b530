/* The part of halo-info's output that describes the pairs of ranks. */
#ifndef HALO_INFO_PAIR_TABLE_H
#define HALO_INFO_PAIR_TABLE_H

#include "topology.h"

/* Each different path, and under it the pairs that take it. Fails only for lack of memory. */
halo_status print_pairs(const topology *found);

#endif
