/* The file of -awh: a first guess of the PMF, and a factor of the target, on a grid of its own. */
#ifndef SUNDOG_FORCES_AWH_USER_DATA_H
#define SUNDOG_FORCES_AWH_USER_DATA_H

#include "model/awh_grid.h"
#include "options/options.h"

/* For each point of a bias. */
typedef struct {
    double *pmf; /* kT */
    double *priors;
} user_data;

/* Gives each point the values of the nearest row. */
bool user_data_read(const char *path, const awh_grid *grid, const run_options *options,
                    user_data into, error *err);

#endif
