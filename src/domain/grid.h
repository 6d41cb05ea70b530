/* Chooses a grid of cells for a box. */
#ifndef SUNDOG_DOMAIN_GRID_H
#define SUNDOG_DOMAIN_GRID_H

#include "domain/planes.h"

/* `reach` is how far apart, in nm, the anchors of groups that interact can be. */

typedef struct {
    int count, depth; /* the most along any axis */
} grid_zones;

/* What equal cells need. */
grid_zones grid_zones_of(const int cells[3], const periodic_box *box, double comm_cutoff);

/* Home and halo together, as a share of the box; infinite if there are too many zones. */
double grid_cost(const int cells[3], const periodic_box *box, double comm_cutoff);

/* The grid for at most `ranks` ranks that uses the most of them, and then has the least halo. It
 * uses all, unless every such grid has too many zones. */
void grid_choose_cells(const periodic_box *box, int ranks, double comm_cutoff, int cells[3]);

/* How deep load balancing may make the zones along each axis, for there not to be too many. */
cell_offset grid_deepest(const int cells[3], const periodic_box *box, double comm_cutoff);

/* Planes at equal distances, for the caller to free. */
float *grid_equal_planes(const int cells[3]);

/* Along each axis whose layers hold very unequal numbers of these atoms, moves the planes so that
 * they hold about the same. */
void grid_share_atoms(const int cells[3], float *planes, const periodic_box *box,
                      double comm_cutoff, const vec3 *x, int atom_count);

#endif
