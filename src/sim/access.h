/* The state of a simulation between its steps, for the library's caller. These calls are
 * collective, and leave their outcome in the handle. */
#ifndef SUNDOG_SIM_ACCESS_H
#define SUNDOG_SIM_ACCESS_H

#include "sim/handle.h"

void access_get_state(sundog_sim *sim, sundog_state *state);
void access_set_state(sundog_sim *sim, const sundog_state *state);
void access_evaluate(sundog_sim *sim, sundog_evaluation *found);

#endif
