#include "core/access.h"
#include "device/define_stage.h"
#include "forces/plumed/arguments.h"

/* -1 unless this rank owns the atom. */
STAGE_CODE int home_slot_of(const local_system *s, int atom)
{
    const int slot = slot_of(s, atom);
    return slot < s->home_slots ? slot : -1;
}

/* The engine finds out after the fact whether atoms could have collided unseen, but PLUMED cannot
 * go back. So the same test is made here in every step, and a failure is left for the engine to
 * find. */
STAGE_CODE void watch_list(const offer_arguments *a, int level, int index)
{
    const float core_radius = index < a->s.home_slots ? a->s.origins.x[index].w : -1;
    const float distance = core_radius < 0 ? 0 : distance_moved(&a->s, level, index);
    const bool has_outrun = core_radius >= 0 && 2 * (distance + core_radius) > a->radius[level];
    if (team_vote(has_outrun) != 0) {
        list_motion *list = &a->s.state->motion.lists[level];
        team_raise(&list->farthest, has_outrun ? distance : 0);
        team_raise(&list->extent, has_outrun ? distance + core_radius : 0);
        a->head->doubts = 1;
    }
}

/* For each home slot, and for each atom that PLUMED asks for. */
STAGE_CODE void stage_offer_atoms(const offer_arguments *a, int index, stage_context context)
{
    if (index < a->count) {
        const int slot = home_slot_of(&a->s, a->atoms[index]);
        a->x[index] = slot < 0 ? vec3_of(0, 0, 0) : position_of(&a->s, slot);
    }
    if (index == 0) {
        a->head->box = a->s.state->box;
    }
    if (index == 0 && a->s.state->first_fault.key != 0) {
        a->head->doubts = 1;
    }
    UNROLL
    for (int level = 0; level < LIST_LEVELS; level++) {
        if (a->radius[level] > 0) {
            watch_list(a, level, index);
        }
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
            force_add(plain_forces(a->s.f), slot, bias.f);
        }
    } else if (context.kind & STEP_VIRIAL) {
        for (int k = 0; k < BIAS_SUMS; k++) {
            const int sum =
                k < BIAS_VIRIAL_SUMS ? SUM_VIRIAL + k : a->skew_sum + k - BIAS_VIRIAL_SUMS;
            sum_add(context.sums, sum, a->sums[k]);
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

DEFINE_SUMMING_STAGE(offer_atoms, offer_arguments);
DEFINE_STAGE(scale_forces, scaling_arguments);
DEFINE_STAGE(add_bias, bias_arguments);
DEFINE_STAGE(face_shear, shear_arguments);
