/* Gives the atoms to their owners in a new grid of domains, through the host. */
#ifndef SUNDOG_RUN_REDISTRIBUTE_H
#define SUNDOG_RUN_REDISTRIBUTE_H

#include "run/ranks.h"
#include "stages/local.h"

/* Collective. Frees the *count records that are `held`, among which groups are whole and padding is
 * allowed. Returns this rank's, for the caller to free, and sets *count to their number. */
atom_record *redistribute_atoms(const rank_set *ranks, const int cells[3], const float *planes,
                                const periodic_box *box, atom_record *held, int *count);

#endif
