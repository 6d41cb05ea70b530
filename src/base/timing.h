/* The speed of a stretch of a run, by the wall clock. */
#ifndef SUNDOG_BASE_TIMING_H
#define SUNDOG_BASE_TIMING_H

#include "base/clock.h"
#include "base/portable.h"

typedef struct {
    int64_t first_step, steps;
    double start, seconds;
} timing;

static inline timing timing_start(int64_t step)
{
    return (timing){.first_step = step, .start = clock_seconds()};
}

/* All steps before `step` are done. */
static inline void timing_update(timing *clock, int64_t step)
{
    clock->steps = step - clock->first_step;
    clock->seconds = clock_seconds() - clock->start;
}

static inline double timing_ns_per_day(const timing *clock, double dt)
{
    return clock->seconds > 0 ? (double)clock->steps * dt / 1000 * 86400 / clock->seconds : 0;
}

#endif
