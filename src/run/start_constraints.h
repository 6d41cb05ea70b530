/* Constrains the starting state, on the host. */
#ifndef SUNDOG_RUN_START_CONSTRAINTS_H
#define SUNDOG_RUN_START_CONSTRAINTS_H

#include "base/error.h"
#include "stages/tables.h"

lincs_settings lincs_settings_of(const run_settings *settings);

/* For a system whose groups are whole. Unless the run is a continuation, it constrains the
 * positions, and makes the velocities have led to them. A minimisation is repaired even so. */
bool start_constrain(md_system *sys, const host_tables *tables, error *err);

#endif
