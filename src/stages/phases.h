/* The parts of a step that are timed, and the sums of their times. */
#ifndef SUNDOG_STAGES_PHASES_H
#define SUNDOG_STAGES_PHASES_H

#include "base/portable.h"

typedef enum {
    PHASE_NONE,
    PHASE_SEARCH,
    PHASE_HOME_PAIRS,
    PHASE_GHOST_PAIRS,
    PHASE_LISTED,
    PHASE_SPREAD,
    PHASE_TRANSFORM,
    PHASE_GATHER,
    PHASE_UPDATE, /* and all else: sites, constraints, sums and coupling */
    PHASE_EXCHANGE,
    PHASE_COUNT,
} phase;

typedef enum { CLOCK_STEPS, CLOCK_SEARCHES, CLOCK_KINDS } clock_kind;

HOST_DEVICE unsigned stamp_detail(clock_kind kind, phase from, phase to)
{
    return ((unsigned)kind * PHASE_COUNT + (unsigned)to) * PHASE_COUNT + (unsigned)from;
}

/* Nanoseconds. They mean something only while no phase is under way. */
typedef struct {
    uint64_t phases[PHASE_COUNT];
    uint64_t span;    /* of any phase */
    uint64_t waiting; /* of exchanges, with no other phase beside them */
    uint64_t load;    /* of the phases whose work follows the atoms */
} clock_sums;

typedef struct {
    clock_sums of[CLOCK_KINDS];
    uint64_t weighed; /* the steps' load at the last balancing */
    int active;
} run_clocks;

#endif
