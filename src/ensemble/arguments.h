/* What the stages of replica exchange work on. */
#ifndef SUNDOG_ENSEMBLE_ARGUMENTS_H
#define SUNDOG_ENSEMBLE_ARGUMENTS_H

#include "core/local.h"

/* All else about an atom belongs to its replica, and stays. */
typedef struct {
    vec3 x, v;
} atom_motion;

typedef struct {
    local_system s;
    int atom_count, carried_count;
    atom_motion *atoms; /* by global number */
    double *numbers;    /* a copy of the next */
    double *carried;    /* a module's state that goes with the atoms */
    float velocity_factor;
} state_arguments;

/* Each has an item for each atom, and for each carried number. */
extern const stage save_state_stage, load_state_stage;

#endif
