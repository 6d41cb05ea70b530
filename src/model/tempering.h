/* Simulated tempering: an expanded ensemble whose lambda states differ in temperature. */
#ifndef SUNDOG_MODEL_TEMPERING_H
#define SUNDOG_MODEL_TEMPERING_H

#include <stdbool.h>

/* With the values that a .tpr stores. */
enum { TEMPERING_GEOMETRIC, TEMPERING_EXPONENTIAL, TEMPERING_LINEAR };

/* All zero unless it is on. */
typedef struct {
    bool is_on;
    const double *temperatures; /* K, for each lambda state */
    /* How grompp chose those. */
    int scaling;
    double low, high; /* K */
} tempering_settings;

#endif
