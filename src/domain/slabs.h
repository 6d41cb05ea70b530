/* How the PME grid is shared among the FFT ranks, and the exchanges that this takes.
 *
 * An FFT rank owns a slab of planes across x, of which the bricks are ghosts. It transforms those
 * planes. After a transposition it has all of x for some of y, and transforms along x. A single FFT
 * rank needs no transposition, and its brick is the slab itself. */
#ifndef SUNDOG_DOMAIN_SLABS_H
#define SUNDOG_DOMAIN_SLABS_H

#include "base/memory.h"
#include "domain/brick.h"

#include <halo.h>

typedef struct {
    int cells[3];
    int size[3], order;
    int fft_ranks; /* at most the domains, and the size along x and y; for 0 see replicated.h */
    /* The bricks cover the atoms that stray up to `margin` nm from these cells. */
    const float *planes;
    periodic_box box;
    float margin;
    bool has_whole_planes; /* they also cover all of y and z */
} mesh_split;

static inline int mesh_split_domains(const mesh_split *split)
{
    return split->cells[0] * split->cells[1] * split->cells[2];
}

/* The points along z that make an entry of the bricks' exchanges. Wide entries move faster. */
static inline int slabs_entry_points(const mesh_split *split)
{
    return split->size[2] % 4 == 0 ? 4 : 2 - split->size[2] % 2;
}

/* All zero for a rank that does no FFT. */
grid_slab slabs_slab_of(const mesh_split *split, int rank);
grid_brick slabs_brick_of(const mesh_split *split, int rank);

/* For an array of the slab's points and then, at the point *brick_start, the brick's. */
halo_pattern slabs_link_bricks(const mesh_split *split, int rank, int *brick_start, arena *pool);

/* For an array of rows along z: those of the slab's planes, and then those of its lines. */
halo_pattern slabs_link_transposition(const mesh_split *split, int rank, bool to_lines,
                                      arena *pool);

#endif
