/* All that a run carries from one step to the next, whatever its ranks and its back end. */
#ifndef SUNDOG_MODEL_STATE_H
#define SUNDOG_MODEL_STATE_H

#include "model/support.h"

typedef struct {
    int64_t step; /* the next to be done */
    vec3 *x, *v;  /* as in md_system */
    /* The box is the one that the first run started with, times a factor. So rounding cannot change
     * its shape. */
    periodic_box first_box;
    double box_scale;
    double coupling_work; /* kJ/mol that thermostat and barostat have taken out so far */
    double half_kinetic[MAX_THERMOSTAT_GROUPS]; /* what the thermostat last summed */
} md_state;

static inline periodic_box state_box(const md_state *state)
{
    return box_scaled(&state->first_box, state->box_scale);
}

#endif
