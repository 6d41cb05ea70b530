#ifndef SUNDOG_BASE_CONDITION_H
#define SUNDOG_BASE_CONDITION_H

#include <math.h>
#include <pthread.h>
#include <time.h>

/* pthread_cond_wait, until clock_seconds reaches `deadline` at the latest. */
static inline void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    const struct timespec until = {(time_t)deadline, (long)(1e9 * (deadline - floor(deadline)))};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}

#endif
