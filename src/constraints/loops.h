/* The CPU's inner loop over atoms with coupled constraints. */
#ifndef SUNDOG_CONSTRAINTS_LOOPS_H
#define SUNDOG_CONSTRAINTS_LOOPS_H

#include "core/local.h"
#include "device/cpu/instruction_sets.h"
#include "device/stage.h"

/* Rounds that follow each other, of which only the first may aim. */
typedef struct {
    const local_system *s;
    vec4 *moves[2]; /* the first round goes from the first to the second, and the next one back */
    int farthest;   /* as for the first round */
    int rounds;
    int whole_rounds; /* those after these are of triangles */
    unsigned aim;     /* 0, ROUND_AIMS_AT_LENGTH or ROUND_AIMS_AT_TURN */
    bool is_private;  /* no other thread has any of these atoms' partners */
} lincs_series;

typedef struct {
    /* For the coupled atoms from `begin` to before `end`. Unless the series is private, all threads
     * of a team must call it. */
    void (*run_series)(const lincs_series *series, int begin, int end, stage_context context);
} lincs_loops;

SIMD_DECLARE(lincs_loops, lincs_loops);

#endif
