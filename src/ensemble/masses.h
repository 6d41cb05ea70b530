/* What other masses would make of a state's kinetic energy. It is found from the velocities that an
 * exchange moves. A step's own kinetic energy would not do, since it has that step's noise too. */
#ifndef SUNDOG_ENSEMBLE_MASSES_H
#define SUNDOG_ENSEMBLE_MASSES_H

#include "ensemble/transfer.h"

/* An atom whose mass depends on lambda. */
typedef struct {
    int atom, thermostat_group;
    float change; /* from A to B */
} changing_mass;

typedef struct {
    int count;
    changing_mass *atoms; /* in rising order */
} changing_masses;

/* The derivative of the kinetic energy by mass-lambda, in kJ/mol. */
typedef struct {
    double total, of_group[MAX_THERMOSTAT_GROUPS];
} kinetic_slopes;

changing_masses masses_find(const topology *top, arena *pool);

/* Of the state that has been published. */
kinetic_slopes masses_slopes(const changing_masses *masses, const state_transfer *t, engine *e);

#endif
