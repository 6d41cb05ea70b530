/* Runs a simulation, or a set of them, as a row of segments, each on its own size. It never calls
 * MPI. */
#ifndef SUNDOG_ELASTIC_SUPERVISOR_H
#define SUNDOG_ELASTIC_SUPERVISOR_H

#include "base/error.h"
#include "elastic/options.h"

/* `predecessor` is the number of the job whose run this one takes over, or NULL. Handing over to
 * another is a success. */
bool elastic_run(const elastic_options *options, const char *predecessor, error *err);

#endif
