/* Repairs the molecules of a starting structure that are too distorted for SETTLE and LINCS. */
#ifndef SUNDOG_CONSTRAINTS_REPAIR_H
#define SUNDOG_CONSTRAINTS_REPAIR_H

#include "base/error.h"
#include "model/system.h"

/* The largest relative error that a constraint may be left with: 1%, or 12% if a molecule's
 * constraints span the box, which may stretch them. */
float start_allowed_error(const md_system *sys);

/* Each molecule with a constraint more than 1% out, or with a position that is not finite, goes
 * back to its `given` positions and is constrained from those. Constraints between frozen atoms may
 * stay unmet; any other that is left beyond the allowed error is a failure. Within that, a molecule
 * whose constraints span the box is left alone. So is one of a continuation, if it is sound at the
 * `constrained` positions. */
bool start_repair(md_system *sys, const vec3 *given, vec3 *constrained, error *err);

/* As in GROMACS, a frozen atom gives way once, at the start, and only to another frozen atom. */
#define START_FROZEN_MASS 1e15F

#endif
