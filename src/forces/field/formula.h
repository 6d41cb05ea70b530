/* An electric field that is uniform in space. */
#ifndef SUNDOG_FORCES_FIELD_FORMULA_H
#define SUNDOG_FORCES_FIELD_FORMULA_H

#include "base/units.h"
#include "device/stage.h"
#include "model/settings.h"

/* Along one axis, in `unit` for each V/nm. */
HOST_DEVICE double field_at(const electric_field *field, double time, double unit)
{
    const bool pulsed = field->width > 0;
    const double since = pulsed ? time - field->peak : time;
    const double envelope = pulsed ? exp(-since * since / (2 * field->width * field->width)) : 1;
    return unit * field->strength * cos(field->frequency * since) * envelope;
}

/* On a unit charge, in kJ/mol/nm. */
HOST_DEVICE double field_force(const electric_field *field, double time)
{
    return field_at(field, time, KJ_MOL_PER_EV);
}

typedef struct {
    electric_field along[3];
    const vec4 *xq;
    force_target f;
} field_arguments;

extern const stage field_stage;

#endif
