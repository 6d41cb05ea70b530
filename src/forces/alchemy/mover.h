/* For a module that moves a run between its lambda states. It comes after this one in the table,
 * and settings_move_lambda_state must hold for its inputs. The state is part of the run's own, so
 * it is in checkpoints, and is taken back with steps that are repeated. */
#ifndef SUNDOG_FORCES_ALCHEMY_MOVER_H
#define SUNDOG_FORCES_ALCHEMY_MOVER_H

#include "core/setup.h"

/* The numbers are on the back end, and have the same bits on every rank. */
typedef struct {
    step_kind kind;      /* for the mover's `due` to set, in the steps in which it chooses */
    const double *state; /* the present one */
    /* For each state, from the choice to the end of its step: the potential energy less the present
     * one, and its derivative along the path. In kJ/mol. */
    const double *energies, *slopes;
    double *next_state; /* it starts as the present one, and holds from the next step on */
} lambda_mover;

/* Enqueues the choice on the main stream. That is at HOOK_FORCES, before the biases' forces go to
 * the atoms. */
typedef void (*state_chooser)(const void *self, engine *e, step_kind kind);

/* Only one module may. */
lambda_mover lambda_mover_claim(const setup *at, const void *self, state_chooser choose);

#endif
