/* A run measures itself. A stamp is a kernel on a GPU, so there only a sample of the steps has
 * them. Searches always do. */
#ifndef SUNDOG_RUN_METER_H
#define SUNDOG_RUN_METER_H

#include "run/ranks.h"
#include "stages/backend.h"

enum { MOST_METERED_KEYS = 128 };

/* Sums since the last reset. */
typedef struct {
    int64_t steps, timed_steps;
    double host_waiting; /* seconds */
    run_clocks clocks;
} meter_sums;

typedef struct {
    backend *device;
    run_clocks *clocks; /* in the back end's memory */
    int interval;       /* one in so many pieces of work is timed; 0 for none */
    int key_count;
    unsigned keys[MOST_METERED_KEYS], uses[MOST_METERED_KEYS];
    /* While work is being enqueued. */
    bool stamps;
    clock_kind kind;
    lane on;
    phase current;
    /* Since the last reset. */
    int64_t steps, timed_steps;
    int64_t unweighed_steps; /* timed ones, since the last balancing */
    double host_waiting;     /* seconds */
    meter_sums lap;          /* as the last one ended */
} meter;

/* Collective. */
void meter_start(meter *m, backend *device, run_clocks *clocks, const rank_set *ranks);
/* When the device is idle. */
void meter_reset(meter *m);

/* Counts a piece of work, and says whether to time it. Work with one key is timed the second time,
 * so that its two graphs are both made early. `urgent` asks for a denser sample. */
bool meter_samples(meter *m, unsigned key, int steps, bool urgent);

/* Between these two, meter_enter precedes all that is enqueued. */
void meter_open(meter *m, clock_kind kind, bool stamps);
void meter_close(meter *m);
void meter_enter(meter *m, lane on, phase which);
/* Before the lanes are ordered. */
void meter_pause(meter *m);

phase phase_of(stage which);
/* In snake case. */
const char *phase_name(phase which);

typedef struct {
    double phases[PHASE_COUNT]; /* seconds, as means over the ranks */
    double waiting;             /* the mean share of the time in which a rank only waited */
    double communication, balance, parallel;
} efficiency;

/* Collective. The result is the first rank's. */
efficiency meter_read(const meter *m, const rank_set *ranks);
/* The same for the time since the last such call, or the last reset. */
efficiency meter_read_lap(meter *m, const rank_set *ranks);

#endif
