/* A rank's atoms, out of the whole system's. */
#ifndef SUNDOG_CORE_OWN_ATOMS_H
#define SUNDOG_CORE_OWN_ATOMS_H

#include "core/declarations.h"
#include "core/tables.h"

/* The state's update groups must be whole. The caller frees the list's bytes. */
atom_list own_atoms_of(const md_system *sys, const host_tables *tables, const md_state *state,
                       const domain_layout *layout, const float *planes,
                       const declarations *declared);

#endif
