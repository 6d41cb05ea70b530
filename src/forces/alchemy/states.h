/* Lambda and the sums of its derivatives, for every module whose energy depends on it. */
#ifndef SUNDOG_FORCES_ALCHEMY_STATES_H
#define SUNDOG_FORCES_ALCHEMY_STATES_H

#include "core/state.h"
#include "model/lambda.h"

/* From the module's first sum. */
enum {
    ALCHEMY_MESH, /* the energy and the virial of the changes of the charges, on their own mesh */
    /* dH/dlambda by component: of the parts that are linear in lambda, of those whose foreign
     * energies are found one by one, and as the output shows it. */
    ALCHEMY_LINEAR = ALCHEMY_MESH + 1 + TENSOR_SIZE,
    ALCHEMY_NONLINEAR = ALCHEMY_LINEAR + LAMBDA_COMPONENTS,
    ALCHEMY_SHOWN = ALCHEMY_NONLINEAR + LAMBDA_COMPONENTS,
    ALCHEMY_STATE = ALCHEMY_SHOWN + LAMBDA_COMPONENTS, /* if the run moves between them */
    /* H of each foreign state, less the present. In such a run their slopes along the path follow.
     */
    ALCHEMY_FOREIGN,
};

typedef struct {
    lambda_path path;
    state_range foreign;
    int first_sum;
    const float *directions; /* see lambda_direction */
} alchemy_states;

STAGE_CODE float lambda_now(const alchemy_states *states, int component, stage_context context)
{
    return (float)lambda_at(&states->path, component, context_step(context));
}

STAGE_CODE float lambda_foreign(const alchemy_states *states, int component, int index)
{
    return (float)states->path.of_state[component][states->foreign.first + index];
}

/* In a run that moves between states, GROMACS defines the slope along the path as the sum of the
 * components' slopes times these: 1 for one that rises there, -1 for one that falls, and half of
 * that if it does so only on one side. */
STAGE_CODE float lambda_direction(const alchemy_states *states, int component, int index)
{
    return states->directions[index * LAMBDA_COMPONENTS + component];
}

/* Those of the module alchemy_module, from its `self`. */
C_LINKAGE alchemy_states alchemy_states_of(const void *self);

#endif
