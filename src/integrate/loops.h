/* The CPU's inner loops over update groups. */
#ifndef SUNDOG_INTEGRATE_LOOPS_H
#define SUNDOG_INTEGRATE_LOOPS_H

#include "core/local.h"
#include "device/cpu/instruction_sets.h"
#include "device/stage.h"

/* Each takes `lanes` groups of a step without friction, and returns whether it could. If not, it
 * has changed nothing. */
typedef struct {
    /* For a step without sums or coupling. */
    bool (*waters)(const local_system *s, int first);
    /* For groups of one atom that all have this form. */
    bool (*atoms)(const local_system *s, int first, group_form form, const stage_context *context);
    int lanes;
} update_loops;

SIMD_DECLARE(update_loops, update_loops);

#endif
