#include "device/define_stage.h"
#include "forces/ratchet/arguments.h"

/* For each of the two atoms. Only its owner gives more than zeros. */
STAGE_CODE void stage_offer_position(const ratchet_arguments *a, int atom, stage_context context)
{
    const int slot = a->pair.slots[atom];
    for (int axis = 0; axis < 3; axis++) {
        a->positions[3 * atom + axis] = slot < 0 ? 0 : vec3_at(vec4_xyz(a->xq[slot]), axis);
    }
    (void)context;
}

/* Once, on every rank. V = k (r - closest)^2 / 2 where r > closest. */
STAGE_CODE void stage_ratchet(const ratchet_arguments *a, int index, stage_context context)
{
    const double *x = a->positions;
    const vec3 link = box_separation(a->box, vec3_of((float)x[3], (float)x[4], (float)x[5]),
                                     vec3_of((float)x[0], (float)x[1], (float)x[2]));
    const float r = sqrtf(vec3_norm2(link));
    const float closest = float_min((float)*a->closest, r);
    const vec3 gradient = vec3_scale(r > 0 ? a->k * (r - closest) / r : 0, link);
    if (!(context.kind & STEP_EVALUATES)) {
        *a->closest = closest;
    }
    for (int atom = 0; atom < 2; atom++) {
        if (a->pair.slots[atom] >= 0) {
            force_add(a->f, a->pair.slots[atom], vec3_scale(atom == 0 ? 1.0F : -1.0F, gradient));
        }
    }
    if (context.kind & STEP_VIRIAL && a->pair.slots[0] >= 0) { /* so that one rank adds them */
        const sum_table sums = sums_from(context.sums, a->first_sum);
        sum_add(sums, RATCHET_ENERGY, a->k * (r - closest) * (r - closest) / 2);
        sum_add(sums, RATCHET_DISTANCE, r);
        sum_add(sums, RATCHET_CLOSEST, closest);
        float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
        tensor_add_outer(virial, 0.5F, link, gradient);
        for (int k = 0; k < TENSOR_SIZE; k++) {
            sum_add(context.sums, SUM_VIRIAL + k, virial[k]);
        }
    }
    (void)index;
}

DEFINE_STAGE(offer_position, ratchet_arguments);
DEFINE_STAGE(ratchet, ratchet_arguments);
