/* All that a run carries from one step to the next, whatever its ranks and its back end. */
#ifndef SUNDOG_MODEL_STATE_H
#define SUNDOG_MODEL_STATE_H

#include "model/support.h"

/* It has only doubles. */
typedef struct {
    matrix box;          /* in double precision, so that rounding cannot change its shape */
    matrix box_velocity; /* Parrinello-Rahman's, in nm/ps */
    double pressure[TENSOR_SIZE]; /* what that will next act on */
    double work;                  /* kJ/mol that rescaling has taken out so far */
    /* For each thermostat group. */
    double half_kinetic[MAX_THERMOSTAT_GROUPS]; /* after the last update that summed it */
    double friction[MAX_THERMOSTAT_GROUPS];     /* Nose-Hoover's, in 1/ps */
    double friction_integral[MAX_THERMOSTAT_GROUPS];
} coupling_state;

typedef struct {
    int64_t step; /* the next to be done */
    vec3 *x, *v;  /* as in md_system */
    coupling_state coupling;
} md_state;

static inline periodic_box state_box(const md_state *state)
{
    return box_of_matrix(&state->coupling.box);
}

#endif
