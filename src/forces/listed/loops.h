/* The CPU's inner loop over listed terms. */
#ifndef SUNDOG_FORCES_LISTED_LOOPS_H
#define SUNDOG_FORCES_LISTED_LOOPS_H

#include "core/local.h"
#include "device/cpu/instruction_sets.h"

typedef struct {
    /* Takes `lanes` terms of a step without sums, and returns whether it could. If not, it has
     * changed nothing. */
    bool (*batch)(const local_system *s, int first, vec4 *f);
    int lanes;
} listed_loops;

SIMD_DECLARE(listed_loops, listed_loops);

#endif
