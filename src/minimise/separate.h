/* Parts the bonded atoms of a starting structure that lie on one spot, where no force would. */
#ifndef SUNDOG_MINIMISE_SEPARATE_H
#define SUNDOG_MINIMISE_SEPARATE_H

#include "core/tables.h"

/* Returns whether it moved any. Frozen coordinates and virtual sites stay, so the first search may
 * still find some and name them. */
bool separate_bonded_atoms(md_system *sys, const host_tables *tables);

#endif
