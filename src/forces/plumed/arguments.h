/* What passes between the back end and PLUMED. The arrays are in pinned memory. */
#ifndef SUNDOG_FORCES_PLUMED_ARGUMENTS_H
#define SUNDOG_FORCES_PLUMED_ARGUMENTS_H

#include "core/local.h"

/* All floats, so that the ranks' offers can be added up. The box is the first rank's alone. */
typedef struct {
    periodic_box box;
    float doubts; /* not zero if the step will be repeated, or end the run; the host clears it */
} offer_head;

typedef struct {
    local_system s;
    int count;
    const int *atoms;
    offer_head *head;
    vec3 *x;                   /* follows the head; zeros for the atoms of other ranks */
    float radius[LIST_LEVELS]; /* of the pair lists; 0 for one that is made in this step */
} offer_arguments;

typedef struct ALIGNED(16) {
    vec3 f;
    int atom;
} atom_force;

/* The virial's sums as they follow SUM_VIRIAL, and then the skew of PLUMED's own part. */
enum { BIAS_VIRIAL_SUMS = TENSOR_SIZE + 3, BIAS_SUMS = BIAS_VIRIAL_SUMS + 3 };

typedef struct {
    local_system s;
    int count;
    const atom_force *forces;
    float sums[BIAS_SUMS]; /* zeros on all ranks but the first */
    int skew_sum;
} bias_arguments;

typedef struct {
    vec4 *f;
    float factor;
} scaling_arguments;

typedef struct {
    double *totals;
    int skew_sum;
} shear_arguments;

extern const stage offer_atoms_stage, scale_forces_stage, add_bias_stage, face_shear_stage;

#endif
