/* What the stages of steepest descent work on. */
#ifndef SUNDOG_MINIMISE_ARGUMENTS_H
#define SUNDOG_MINIMISE_ARGUMENTS_H

#include "core/local.h"

/* On the back end. */
typedef struct {
    float factor;             /* of the forces, for the next move */
    float momentum;           /* the part of their last move that coupled atoms make again */
    float worst_constraint;   /* the largest relative error after the last move or evaluation */
    uint64_t strongest_force; /* its bits, above the atom's number */
} descent_state;

typedef struct {
    local_system s;
    descent_state *state;
    vec4 *
        moves; /* for each home slot: from the lowest state so far, so that one can be taken back */
    int sum_force2;
    bool keeps_lengths; /* of the constraints, whose errors are then relative to those */
} descent_arguments;

extern const stage propose_descent_stage, descend_stage, retreat_stage, project_stage;

#endif
