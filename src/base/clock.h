#ifndef SUNDOG_BASE_CLOCK_H
#define SUNDOG_BASE_CLOCK_H

#include <time.h>

static inline double clock_read(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds on a clock that only goes forward. */
static inline double clock_seconds(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Seconds since 1970, which other processes and hosts can compare with theirs. */
static inline double clock_date_seconds(void)
{
    return clock_read(CLOCK_REALTIME);
}

typedef struct {
    char text[64];
} date_text;

/* The local time, as GROMACS writes it. */
static inline date_text clock_date(void)
{
    const time_t now = time(NULL);
    struct tm local;
    date_text date = {""};
    strftime(date.text, sizeof date.text, "%a %b %e %H:%M:%S %Y", localtime_r(&now, &local));
    return date;
}

static inline void clock_sleep_ms(long milliseconds)
{
    const struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&pause, NULL);
}

#endif
