/* Forces from outside the system: position restraints and electric fields. */
#ifndef SUNDOG_PHYSICS_RESTRAINTS_H
#define SUNDOG_PHYSICS_RESTRAINTS_H

#include "base/units.h"
#include "model/settings.h"
#include "physics/terms.h"

typedef struct {
    float energy;
    vec3 gradient;
} restraint_output;

/* V = sum over the axes of k d^2 / 2, where d is the atom less its reference. */
HOST_DEVICE restraint_output restraint_harmonic(const term_parameters *p, vec3 d)
{
    const vec3 gradient = vec3_times(p->restraint.k, d);
    const restraint_output out = {vec3_dot(gradient, d) / 2, gradient};
    return out;
}

/* V = k (r - R)^2 / 2 beyond the radius R, or within it if that is negative. The distance r counts
 * only some axes, which makes a sphere, a cylinder or a layer. */
HOST_DEVICE restraint_output restraint_flat_bottom(const term_parameters *p, vec3 d)
{
    const vec3 k = p->restraint.k;
    const vec3 counted = vec3_of(k.x != 0 ? d.x : 0, k.y != 0 ? d.y : 0, k.z != 0 ? d.z : 0);
    const float r = sqrtf(vec3_norm2(counted));
    const float excess = r - fabsf(p->restraint.radius);
    const bool acts = r > 0 && (p->restraint.radius < 0 ? excess < 0 : excess > 0);
    return restraint_harmonic(p, vec3_scale(acts ? excess / r : 0, counted));
}

/* The force on a unit charge along one axis, in kJ/mol/nm. */
HOST_DEVICE double field_force(const electric_field *field, double time)
{
    const bool pulsed = field->width > 0;
    const double since = pulsed ? time - field->peak : time;
    const double envelope = pulsed ? exp(-since * since / (2 * field->width * field->width)) : 1;
    return KJ_MOL_PER_EV * field->strength * cos(field->frequency * since) * envelope;
}

#endif
