/* The CPU's inner loop over waters. */
#ifndef SUNDOG_INTEGRATE_LOOPS_H
#define SUNDOG_INTEGRATE_LOOPS_H

#include "core/local.h"
#include "device/cpu/instruction_sets.h"

typedef struct {
    /* Takes `lanes` update groups of a step without sums or coupling, and returns whether it could.
     * If not, it has changed nothing. */
    bool (*batch)(const local_system *s, int first);
    int lanes;
} water_loops;

SIMD_DECLARE(water_loops, water_loops);

#endif
