/* The CPU's inner loops over pairs. Each does one cluster. */
#ifndef SUNDOG_FORCES_PAIR_LOOPS_H
#define SUNDOG_FORCES_PAIR_LOOPS_H

#include "core/local.h"
#include "device/cpu/instruction_sets.h"

/* Lennard-Jones parameters: for each type a row of C6 and then one of C12, so that vectors can be
 * loaded from them. */
typedef struct {
    float *values;
    int length; /* of a row; at least two vectors */
} lj_rows;

typedef struct {
    void (*prune)(const local_system *s, int cluster);
    void (*forces)(const local_system *s, const lj_rows *lj, int cluster, stage_context context);
} pair_loops;

SIMD_DECLARE(pair_loops, pair_loops);

#endif
