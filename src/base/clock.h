#ifndef SUNDOG_BASE_CLOCK_H
#define SUNDOG_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that only goes forward. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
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
