/* What the sundog program needs beyond sundog.h, because it owns the process. */
#ifndef SUNDOG_SIM_LIBRARY_H
#define SUNDOG_SIM_LIBRARY_H

#include "base/error.h"
#include "options/options.h"
#include "parallel/ranks.h"

/* sundog_create, for options that have been parsed, and on ranks that may have a watchdog. Both
 * must outlast the simulation. */
sundog_status library_create(const run_options *options, const rank_set *ranks, sundog_sim **sim);

/* What sundog_error tells of, with its causes. */
error library_outcome(const sundog_sim *sim);

/* Whether it has come as far as opening its outputs, so that another try would not start the same.
 */
bool library_has_written(const sundog_sim *sim);
/* Whether it has ended without a failure, and not for a request or the time. */
bool library_has_finished(const sundog_sim *sim);

/* Whether this rank has left a call alone, so that the others would wait for it. */
bool library_is_stranded(const sundog_sim *sim);

#endif
