/* The part of halo-info's output that describes the ranks. */
#ifndef HALO_INFO_RANK_TABLE_H
#define HALO_INFO_RANK_TABLE_H

#include "topology.h"

/* Consecutive ranks that are alike share a row. */
void print_ranks(const topology *found);

#endif
