/* The sizes of -plan. Each lasts -every steps, counted from the input's first, and the last stays.
 */
#ifndef SUNDOG_ELASTIC_SIZE_PLAN_H
#define SUNDOG_ELASTIC_SIZE_PLAN_H

#include "elastic/options.h"
#include "plan/schedule.h"

static inline int size_plan_entry(const elastic_options *o, int64_t origin, int64_t step)
{
    const int64_t entry = step > origin ? (step - origin) / o->every : 0;
    return entry < o->plan_length ? (int)entry : o->plan_length - 1;
}

static inline int size_plan_at(const elastic_options *o, int64_t origin, int64_t step)
{
    return o->plan[size_plan_entry(o, origin, step)];
}

/* The first step after this one with another size, or ENDLESS. */
static inline int64_t size_plan_next_change(const elastic_options *o, int64_t origin, int64_t step)
{
    const int now = size_plan_entry(o, origin, step);
    for (int entry = now + 1; entry < o->plan_length; entry++) {
        if (o->plan[entry] != o->plan[now]) {
            return origin + entry * o->every;
        }
    }
    return ENDLESS;
}

#endif
