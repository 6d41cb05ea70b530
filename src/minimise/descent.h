/* The moves of steepest descent, on the back end. */
#ifndef SUNDOG_MINIMISE_DESCENT_H
#define SUNDOG_MINIMISE_DESCENT_H

#include "core/module.h"
#include "minimise/arguments.h"

typedef struct {
    descent_state *state;
    int moves_array, sum_force2;
    step_kind retreats; /* with STEP_ONLY_MOVES: back to where the last move began */
    step_kind restores; /* likewise: to the nominal lengths, even if the constraints yield */
} descent_moves;

void *descent_create(const setup *at);
/* Leaves of the forces what the constraints allow, and measures that. */
void descent_project(const void *self, engine *e, step_kind kind);
/* Along the forces, by the state's factor. */
void descent_update(const void *self, engine *e, step_kind kind);

#endif
