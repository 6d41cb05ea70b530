/* Bonded terms, listed pairs and restraints. */
#ifndef SUNDOG_FORCES_LISTED_LISTED_H
#define SUNDOG_FORCES_LISTED_LISTED_H

#include "core/setup.h"

typedef struct {
    int reference_array; /* negative without position restraints */
    const vec3 *reference_centres;
    int reference_scaling;
} listed_forces;

listed_forces listed_create(const setup *at);

/* Scatters to the forces. */
void listed_run(const listed_forces *listed, engine *e, stream_id on, step_kind kind);

#endif
