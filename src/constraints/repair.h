/* Mends the molecules of a starting structure that are too distorted for SETTLE and LINCS. */
#ifndef SUNDOG_CONSTRAINTS_REPAIR_H
#define SUNDOG_CONSTRAINTS_REPAIR_H

#include "base/error.h"
#include "model/system.h"

/* The largest relative error that a constraint may be left with, where the box or the other
 * constraints allow no better. Beyond it, LINCS takes a bond at rest to have turned by 30 degrees.
 */
#define START_WORST_CONSTRAINT 0.12F

/* Each molecule with a constraint more than 1% out, or with a position that is not finite, goes
 * back to its `given` positions and is constrained from those. If no shape meets its constraints,
 * they share the error. Those between frozen atoms may stay unmet; any other that is left beyond
 * the limit is an error. A molecule whose constraints span the box is left alone within the limit.
 */
bool start_repair(md_system *sys, const vec3 *given, error *err);

/* As in GROMACS, a frozen atom gives way once, at the start, and only to another frozen atom. */
#define START_FROZEN_MASS 1e15F

#endif
