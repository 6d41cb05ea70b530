/* What differs between the end states of a free-energy run. */
#ifndef SUNDOG_MODEL_PERTURBATION_H
#define SUNDOG_MODEL_PERTURBATION_H

#include "model/system.h"

/* Where a constraint's parameters keep the length in B less that in A. */
enum { CONSTRAINT_CHANGE = 2 };

/* For an input that has just been read. With free energy, it marks the atoms and the parameters
 * that are perturbed. Masses and constraint lengths get their values at the first step, so that
 * most of the engine need not know of lambda. mass_change and CONSTRAINT_CHANGE say how they
 * depend on it. */
void perturbation_mark(md_system *sys);

/* So many of a function's first parameters are for A, and as many more for B. It may be 0. */
int perturbation_parameter_count(int function);

/* Returns NULL, or the name of a feature that the input's free energy needs and Sundog lacks. */
const char *perturbation_find_missing(const md_system *sys, arena *pool);

#endif
