/* Position restraints. Their one link, d, is the atom less its reference. */
#ifndef SUNDOG_PHYSICS_RESTRAINTS_H
#define SUNDOG_PHYSICS_RESTRAINTS_H

#include "physics/terms.h"

/* V = sum over the axes of k d^2 / 2 */
HOST_DEVICE void restrain(vec3 k, vec3 d, term_output *out)
{
    out->gradient[0] = vec3_times(k, d);
    out->energy = vec3_dot(out->gradient[0], d) / 2;
}

HOST_DEVICE void term_position_restraint(const term_input *in, term_output *out)
{
    restrain(in->parameters->restraint.k, in->links[0], out);
}

/* V = k (r - R)^2 / 2 beyond the radius R, or within it if that is negative. The distance r counts
 * only some axes, which makes a sphere, a cylinder or a layer. */
HOST_DEVICE void term_flat_bottom(const term_input *in, term_output *out)
{
    const vec3 k = in->parameters->restraint.k;
    const vec3 d = in->links[0];
    const float radius = in->parameters->restraint.radius;
    const vec3 counted = vec3_of(k.x != 0 ? d.x : 0, k.y != 0 ? d.y : 0, k.z != 0 ? d.z : 0);
    const float r = sqrtf(vec3_norm2(counted));
    const float excess = r - fabsf(radius);
    const bool acts = r > 0 && (radius < 0 ? excess < 0 : excess > 0);
    restrain(k, vec3_scale(acts ? excess / r : 0, counted), out);
}

#endif
