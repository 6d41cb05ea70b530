/* The first constraining, of a starting state whose update groups are whole. It runs on the host.
 */
#ifndef SUNDOG_CONSTRAINTS_FIRST_H
#define SUNDOG_CONSTRAINTS_FIRST_H

#include "base/error.h"
#include "core/tables.h"

/* Those of a continuation are changed only where they are far off. */
bool first_constrain_positions(md_system *sys, const host_tables *tables, error *err);

/* Makes the velocities lead to constrained positions over `time` ps, which may be negative. */
void first_constrain_velocities(md_system *sys, const host_tables *tables, double time);

#endif
