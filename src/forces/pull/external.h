/* For a module that provides the potential on pull coordinates. It comes after this one in the
 * table, and enqueues its stages on STREAM_BIAS at HOOK_BESIDE_PAIRS. */
#ifndef SUNDOG_FORCES_PULL_EXTERNAL_H
#define SUNDOG_FORCES_PULL_EXTERNAL_H

#include "core/setup.h"

/* On the back end. */
typedef struct {
    const double *value; /* nm or radians, with the same bits on every rank */
    double *force;       /* the provider adds -dV/dvalue */
} pull_external;

/* It is an error in `at` unless the input gives the coordinate to this provider. */
pull_external pull_external_claim(const setup *at, int coordinate, const char *provider);

/* The sum that is shown as "COM Pull En.", for one rank to add to. Negative without pulling. */
int pull_energy_sum(const setup *at);

#endif
