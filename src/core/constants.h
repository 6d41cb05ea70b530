/* The values that the stages read and that no step changes, from the input and the plan. */
#ifndef SUNDOG_CORE_CONSTANTS_H
#define SUNDOG_CORE_CONSTANTS_H

#include "core/engine.h"
#include "core/tables.h"

lincs_settings lincs_settings_of(const run_settings *settings);

void constants_set(engine *e, const md_system *sys, const host_tables *tables);
/* Those among them that listed terms, constraints and virtual sites need. */
void constants_describe(local_system *s, const md_system *sys, const host_tables *tables);
/* Those among them that a revised plan can change. */
void constants_follow_plan(engine *e);
/* Collective, after the settings have got another split of the Coulomb sum. Only the first rank
 * needs the topology. engine_resize_mesh must follow. */
void constants_follow_split(engine *e, const md_system *sys);

#endif
