/* What the ratchet's stages work on. */
#ifndef SUNDOG_FORCES_RATCHET_ARGUMENTS_H
#define SUNDOG_FORCES_RATCHET_ARGUMENTS_H

#include "core/local.h"

enum { RATCHET_ENERGY, RATCHET_DISTANCE, RATCHET_CLOSEST, RATCHET_SUMS };

typedef struct {
    atom_set pair;
    float k;         /* kJ/mol/nm^2 */
    double *closest; /* nm: the least distance so far */
    int first_sum;

    double *positions; /* of both atoms, once they are summed over the ranks */
    const periodic_box *box;
    const vec4 *xq;
    force_target f;
} ratchet_arguments;

extern const stage offer_position_stage, ratchet_stage;

#endif
