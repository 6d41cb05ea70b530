/* The Hamiltonians of solute tempering, by Wang, Friesner and Berne, J. Phys. Chem. B 115, 9431
 * (2011): s times the energy within the solute, and sqrt(s) times that between it and the rest. */
#ifndef SUNDOG_ENSEMBLE_REST2_H
#define SUNDOG_ENSEMBLE_REST2_H

#include "base/memory.h"
#include "model/topology.h"

/* s = T0 / T, where T rises geometrically from T0 to the hottest over the replicas. */
static inline double rest2_factor(double coldest, double hottest, int replica, int replicas)
{
    return pow(coldest / hottest, (double)replica / (replicas - 1));
}

/* Each atom of the solute brings a factor sqrt(s): to its charge, to the Lennard-Jones depth of any
 * pair that it is in, and to a dihedral or a CMAP that it is at an end of. Both states of a free
 * energy run are scaled. All else stays, so the solute keeps its geometry.
 *
 * The result has the same numbers of types and parameters for every s. It lives in `pool`. */
void rest2_scale(topology *top, const bool *is_solute, double s, arena *pool);

#endif
