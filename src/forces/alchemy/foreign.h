/* For replica exchange, which needs a state's energy at the others' lambda. A run that exchanges
 * finds that for all lambda states, however few of them its files have. */
#ifndef SUNDOG_FORCES_ALCHEMY_FOREIGN_H
#define SUNDOG_FORCES_ALCHEMY_FOREIGN_H

#include "core/energy_record.h"
#include "core/setup.h"

/* In kJ/mol. */
typedef struct {
    double potential, kinetic;
} energy_parts;

/* The module's `self`; NULL without free energy. */
const void *alchemy_of(const setup *at);

/* For the other module's `due` to set, together with STEP_RECORD. */
step_kind alchemy_foreign_flag(const void *self);

/* From the record of such a step: the energy in that lambda state, less the present one. */
energy_parts alchemy_foreign_change(const void *self, const energy_record *record, int state);

#endif
