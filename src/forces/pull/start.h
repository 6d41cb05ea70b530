/* What the host works out for pulling before a run. */
#ifndef SUNDOG_FORCES_PULL_START_H
#define SUNDOG_FORCES_PULL_START_H

#include "core/tables.h"

/* For each group, the cylinders included: whether it reaches half the box in the input. NULL after
 * a failure. */
const int *pull_find_wide_groups(const md_system *sys, const host_tables *tables, arena *pool,
                                 error *err);

/* As module_type's approach_constraints. */
bool pull_approach_constraints(md_system *sys, const host_tables *tables, error *err);

/* Whether the other constraints, or another group, feel the push on a constrained group. */
bool pull_constraints_are_entangled(const md_system *sys);

#endif
