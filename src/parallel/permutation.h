/* Moves blocks of one size among processes, through libhalo in host memory. Each process has a
 * range of the blocks, and each block may take the contents of any other. The calls use MPI, and
 * those that can fail are collective over the processes, as is the closing. */
#ifndef SUNDOG_PARALLEL_PERMUTATION_H
#define SUNDOG_PARALLEL_PERMUTATION_H

#include "base/memory.h"

#include <mpi.h>

typedef struct permutation permutation;

/* `starts` has the first block of each process, and then their count. Both it and `comm` must
 * outlast the result, which lives in `pool`. This is not collective. */
permutation *permutation_create(MPI_Comm comm, const int *starts, arena *pool);

/* With `moves_far` a block may go anywhere, and otherwise only to a place beside its own. Only the
 * first call does anything, and whatever its outcome, permutation_close must follow. */
bool permutation_open(permutation *p, size_t block_bytes, bool moves_far, error *err);
void permutation_close(permutation *p);

/* Where to put the contents of one of this process's blocks, before a run. */
void *permutation_outgoing(const permutation *p, int block);
/* `sources` has, for every block, the one whose contents it wants, or -1. None is wanted twice. */
bool permutation_run(permutation *p, const int *sources, error *err);
/* Afterwards, what one of this process's blocks has wanted. */
const void *permutation_incoming(const permutation *p, int block);

#endif
