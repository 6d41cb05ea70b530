/* The text that describes a topology. Each line adds some nodes that are alike, and their ranks. */
#ifndef HALO_INFO_DESCRIPTION_H
#define HALO_INFO_DESCRIPTION_H

#include "rank_info.h"

/* The work and the memory grow with the square of the ranks. */
enum { MOST_DESCRIBED_RANKS = 4096 };

typedef struct {
    int nodes;
    int gpus, ranks;         /* on each node */
    int nvlink, peer_access; /* the sizes of the groups of GPUs that have these */
    halo_rank_info info;     /* what all the ranks have in common */
} node_group;

typedef struct {
    int ranks, group_count;
    node_group groups[MOST_DESCRIBED_RANKS];
} description;

/* The format, for a user. */
extern const char description_help[];

/* Adds to a zeroed description. *line is where a fault lies, or 0 if it is the whole file's. */
halo_status description_read(const char *path, description *described, int *line);

#endif
