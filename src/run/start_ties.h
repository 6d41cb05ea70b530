/* Chains of constraints, and the virtual sites that are in no group, in the starting state. */
#ifndef SUNDOG_RUN_START_TIES_H
#define SUNDOG_RUN_START_TIES_H

#include "stages/tables.h"

/* Constrains the positions, and makes the velocities have led to them. */
void ties_constrain_chains(md_system *sys, const host_tables *tables, const lincs_settings *lincs);

void ties_build_sites(md_system *sys, const host_tables *tables);

#endif
