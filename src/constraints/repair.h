/* Mends the molecules of a starting structure that are too distorted for SETTLE and LINCS. */
#ifndef SUNDOG_CONSTRAINTS_REPAIR_H
#define SUNDOG_CONSTRAINTS_REPAIR_H

#include "base/error.h"
#include "model/system.h"

/* The largest relative error that a constraint is left with. */
#define START_WORST_CONSTRAINT 0.01

/* Each molecule with a worse constraint, or with a position that is not finite, goes back to its
 * `given` positions and is constrained from those. Only constraints between frozen atoms may stay
 * unmet; any other that cannot be met is an error. */
bool start_repair(md_system *sys, const vec3 *given, error *err);

/* As in GROMACS, a frozen atom gives way once, at the start, and only to another frozen atom. */
#define START_FROZEN_MASS 1e15F

#endif
