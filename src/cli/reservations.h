/* Keeps other jobs away from runs that wait their turn. Each holds the lock that it will need: on
 * the name of its checkpoint or, for a minimisation, of its final structure. */
#ifndef SUNDOG_CLI_RESERVATIONS_H
#define SUNDOG_CLI_RESERVATIONS_H

#include "cli/run_set.h"

/* For the last `most` of this rank's runs, which wait longest. Each takes an open file. A run whose
 * lock cannot be had goes without, and finds out why at its turn. Only for runs that are threads.
 */
void reservations_make(run_set *set, int most);

/* Before the run starts, or once it is clear that it will not. */
void reservation_release(member *m);

#endif
