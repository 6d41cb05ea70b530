/* The biases of a run, as the host knows them. */
#ifndef SUNDOG_FORCES_AWH_BIASES_H
#define SUNDOG_FORCES_AWH_BIASES_H

#include "core/setup.h"
#include "forces/awh/arguments.h"
#include "parallel/replicas.h"

typedef struct {
    bias_tables on_device;
    replica *group;                        /* NULL unless it is shared */
    int walkers;                           /* that share it */
    double initial_error, initial_size;    /* kT, and samples */
    int cover_radius[AWH_MOST_DIMENSIONS]; /* points */
} host_bias;

/* Its grid and rules. */
void bias_describe(const run_settings *s, const awh_bias *given, const run_options *options,
                   host_bias *b);

/* Its scratch on the back end. */
void bias_allocate(const setup *at, host_bias *b);

static inline int bias_report_size(const host_bias *b)
{
    const awh_grid *grid = &b->on_device.grid;
    return DOUBLES_IN(awh_progress) +
           grid->points * (REPORT_FRICTION + awh_tensor_size(grid->dimensions));
}

#endif
