/* The tests' own kernels. trial_code.h has their bodies, for the host and the device. */
#ifndef HALO_TRIALS_H
#define HALO_TRIALS_H

#include "shell.h"

#include <stdint.h>

enum { TRIAL_BLOCKS = 8, TRIAL_FIELDS = 2 };

typedef struct __attribute__((aligned(16))) {
    uint32_t part[4];
} sample;

/* For each block. */
typedef struct {
    unsigned round;
    unsigned long long checked, wrong;
} trial_tally;

/* A kernel does these in this order. Checks and writes are not mixed with the others. */
enum {
    TRIAL_CHECK_FILL = 1,
    TRIAL_CHECK_REDUCE = 2,
    TRIAL_WRITE = 4, /* the next round's samples, to the owned entries */
    TRIAL_SEND = 8,
    TRIAL_WAIT = 16,
};

typedef struct {
    int jobs;
    int rank, owned, entries, field_count;
    sample *fields[TRIAL_FIELDS];
    const int *origins; /* for each entry */
    const int *copies;  /* for each owned entry: itself and its ghosts */
    trial_tally *tallies;
    /* For sending and waiting. Link i is zone 1 + i. */
    const halo_port *port;
    bool reduces;
    const int *indices;
    int zone_start[ZONES + 1];
} trial_job;

#endif
