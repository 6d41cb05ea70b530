#include "device/define_stage.h"
#include "forces/field/formula.h"

/* For each home slot. As in GROMACS, a field adds to neither the energy nor the virial. */
STAGE_CODE void stage_field(const field_arguments *a, int slot, stage_context context)
{
    const double time = context_time(context);
    const vec3 force =
        vec3_of((float)field_force(&a->along[0], time), (float)field_force(&a->along[1], time),
                (float)field_force(&a->along[2], time));
    force_add(a->f, slot, vec3_scale(a->xq[slot].w, force));
}

DEFINE_STAGE(field, field_arguments);
