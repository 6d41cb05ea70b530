/* Binds all threads of the process to the cores that a placement has chosen. */
#ifndef SUNDOG_PROCESS_BINDING_H
#define SUNDOG_PROCESS_BINDING_H

#include "parallel/placement.h"

/* Moves all threads to the rank's share, so that memory which is touched from now on is near it. */
void binding_apply_to_rank(const rank_place *place);

/* Gives the compute threads and all other threads their CPUs. Threads that start later
 * inherit the main thread's. */
void binding_apply_to_threads(const rank_place *place);

#endif
