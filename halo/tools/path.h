/* How data get from one rank to another, and why, in words. */
#ifndef HALO_INFO_PATH_H
#define HALO_INFO_PATH_H

#include "topology.h"

/* The texts are constants, so two paths are the same if their pointers are. */
typedef struct {
    const char *mechanism, *medium, *why;
    const char *buffers;        /* follows the mechanism; NULL unless it has a choice of them */
    const char *gpudirect_rdma; /* NULL unless the path takes a GPU's data over a network */
} path;

/* Of two different ranks, in either order. */
path path_between(const topology *found, int a, int b);

#endif
