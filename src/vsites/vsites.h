/* Virtual sites that are in no update group. A site's level is one more than the highest among
 * those that build it. These calls are collective. */
#ifndef SUNDOG_VSITES_VSITES_H
#define SUNDOG_VSITES_VSITES_H

#include "core/engine.h"
#include "core/tables.h"

/* Passes their forces on to the atoms, from the highest level down. With STEP_SNAPSHOT it does so
 * for the sites of waters too, which the update would otherwise see to. */
void vsites_spread(engine *e, step_kind kind);

/* Places them, from the lowest level up, and sets their entries of `velocities`. */
void vsites_build(engine *e, vec4 *velocities);

/* The same on the host, for a starting structure in which they may lie anywhere. */
void vsites_build_first(md_system *sys, const host_tables *tables);

#endif
