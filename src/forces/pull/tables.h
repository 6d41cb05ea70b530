/* Turns the input's pull settings into the tables of the stages. */
#ifndef SUNDOG_FORCES_PULL_TABLES_H
#define SUNDOG_FORCES_PULL_TABLES_H

#include "core/setup.h"
#include "forces/pull/arguments.h"

/* Sets all that finds centres, values and forces. `previous`, the averages, the files, lambda, the
 * sums and the engine's arrays are left. A setting that cannot be run is an error in `at`.
 * `fills_box` is from pull_find_wide_groups, or NULL. */
void pull_make_tables(const setup *at, const int *fills_box, pull_arguments *a);

/* For `previous`. */
wide_vec *pull_unknown_centres(int count, arena *pool);

/* One of the input's units: nm, or degrees for an angle. */
static inline double pull_unit(const pull_coordinate *coordinate)
{
    return pull_is_angular(coordinate) ? RADIANS_PER_DEGREE : 1;
}

#endif
