/* Gives the atoms to their owners in a new grid of domains, through the host. */
#ifndef SUNDOG_CORE_REDISTRIBUTE_H
#define SUNDOG_CORE_REDISTRIBUTE_H

#include "core/local.h"
#include "parallel/ranks.h"

/* Collective. Frees the records that are `held`, among which update groups are whole and padding is
 * allowed. Returns this rank's, for the caller to free. */
atom_list redistribute_atoms(const rank_set *ranks, const int cells[3], const float *planes,
                             const periodic_box *box, atom_list held);

#endif
