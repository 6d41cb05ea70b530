/* The starting state, prepared on the host. */
#ifndef SUNDOG_SIM_START_H
#define SUNDOG_SIM_START_H

#include "core/tables.h"
#include "model/state.h"
#include "plan/plan.h"

/* Makes each group whole. Unless the run is a continuation, it then constrains the positions and
 * the velocities, and stops the centres of mass. */
bool start_prepare(md_system *sys, const host_tables *tables, bool builds_sites,
                   start_summary *summary, error *err);

/* The state of a prepared system. It shares the system's positions and velocities. */
md_state start_state(const md_system *sys, const start_summary *summary);

#endif
