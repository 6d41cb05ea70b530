/* Enqueues the stages of pulling. Parts that need no sum between them share one launch. */
#ifndef SUNDOG_FORCES_PULL_SEQUENCE_H
#define SUNDOG_FORCES_PULL_SEQUENCE_H

#include "core/engine.h"
#include "forces/pull/arguments.h"

typedef struct {
    engine *e;
    pull_arguments a;
    step_kind kind;
    stream_id on;     /* the main one, or at HOOK_BESIDE_PAIRS the biases' */
    int reduction;    /* of the groups' sums */
    unsigned waiting; /* SOLVE_ parts, to which the caller may add later ones */
} pull_sequence;

pull_sequence sequence_begin(engine *e, const pull_arguments *constants, int reduction,
                             step_kind kind, stream_id on);

/* Up to the coordinates' values and their own potentials. Without `is_continuous`, the atoms may
 * have been wrapped or replaced since the last time. */
void sequence_find_values(pull_sequence *q, bool is_continuous);
/* From the atoms' moves in a trial, to the constraints' forces on the groups. */
void sequence_constrain(pull_sequence *q);

void sequence_flush(pull_sequence *q);
/* Flushes, and adds the groups' forces to their atoms. */
void sequence_apply(pull_sequence *q);

#endif
