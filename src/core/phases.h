/* The parts of a step that are timed, and the sums of their times. */
#ifndef SUNDOG_CORE_PHASES_H
#define SUNDOG_CORE_PHASES_H

#include "device/stage.h"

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

typedef enum { TIMED_STEPS, TIMED_SEARCHES, TIMED_KINDS } timed_work;

HOST_DEVICE unsigned timestamp_detail(timed_work kind, phase from, phase to)
{
    return ((unsigned)kind * PHASE_COUNT + (unsigned)to) * PHASE_COUNT + (unsigned)from;
}

/* Nanoseconds. They mean something only while no phase is under way. */
typedef struct {
    uint64_t phases[PHASE_COUNT];
    uint64_t span;    /* of any phase */
    uint64_t waiting; /* of exchanges, with no other phase beside them */
    uint64_t load;    /* of the phases whose work follows the atoms */
} phase_times;

typedef struct {
    phase_times of[TIMED_KINDS];
    uint64_t weighed; /* the steps' load at the last balancing */
    int active;
} device_timers;

typedef struct {
    device_timers *timers;
} timer_arguments;
extern const stage timestamp_stage;

#endif
