/* From a run input's functions and parameter sets to the types and parameters of terms. */
#ifndef SUNDOG_PHYSICS_TERM_PARAMETERS_H
#define SUNDOG_PHYSICS_TERM_PARAMETERS_H

#include "physics/nonbonded.h"
#include "physics/terms.h"

/* For a type of term with forces. */
bool term_is_in(const topology *top, int type);
const char *term_energy_name(int type);

/* From C6 and C12. */
lj_parameters lj_parameters_of(const double *c);

/* One for each of the topology's sets, and then one for a site on a single atom, which has none. */
term_parameters *parameters_convert(const topology *top, const pair_model *model, arena *pool);

/* Those of one set, as the formulas take them. */
term_parameters parameters_convert_set(const topology *top, const parameter_set *set,
                                       const pair_model *model);

#endif
