#include "core/access.h"
#include "device/define_stage.h"
#include "forces/plumed/arguments.h"

/* -1 unless this rank owns the atom. */
STAGE_CODE int home_slot_of(const local_system *s, int atom)
{
    const int slot = slot_of(s, atom);
    return slot < s->home_slots ? slot : -1;
}

/* For each atom that PLUMED asks for, and once more. */
STAGE_CODE void stage_offer_atoms(const offer_arguments *a, int index, stage_context context)
{
    if (index < a->count) {
        const int slot = home_slot_of(&a->s, a->atoms[index]);
        a->x[index] = slot < 0 ? vec3_of(0, 0, 0) : position_of(&a->s, slot);
    } else {
        a->head->box = a->s.state->box;
        a->head->faults = a->s.state->first_fault.key != 0 ? 1.0F : 0.0F;
    }
    (void)context;
}

/* For each home slot. A bias V(U) on the energy U multiplies its forces by 1 + dV/dU. */
STAGE_CODE void stage_scale_forces(const scaling_arguments *a, int slot, stage_context context)
{
    a->f[slot] = vec4_of(vec3_scale(a->factor, vec4_xyz(a->f[slot])), 0);
    (void)context;
}

/* For each force, and once more. No atom comes twice. */
STAGE_CODE void stage_add_bias(const bias_arguments *a, int index, stage_context context)
{
    if (index < a->count) {
        const atom_force bias = a->forces[index];
        const int slot = home_slot_of(&a->s, bias.atom);
        if (slot >= 0) {
            force_add(&a->s.f[slot], bias.f);
        }
    } else if (context.kind & STEP_VIRIAL) {
        for (int k = 0; k < BIAS_SUMS; k++) {
            const int sum =
                k < BIAS_VIRIAL_SUMS ? SUM_VIRIAL + k : a->skew_sum + k - BIAS_VIRIAL_SUMS;
            sum_add(&context.sums[sum], a->sums[k]);
        }
    }
}

/* For XY, XZ and YZ, once the record has been kept. PLUMED's element XY is of an arm along x and a
 * force along y, and the energy file has it so, as in GROMACS. But the box shears by moving atoms
 * along x in proportion to y, so the barostat needs the element YX. */
STAGE_CODE void stage_face_shear(const shear_arguments *a, int index, stage_context context)
{
    a->totals[SUM_VIRIAL + XY + index] += a->totals[a->skew_sum + index];
    (void)context;
}

DEFINE_STAGE(offer_atoms, offer_arguments);
DEFINE_STAGE(scale_forces, scaling_arguments);
DEFINE_STAGE(add_bias, bias_arguments);
DEFINE_STAGE(face_shear, shear_arguments);
