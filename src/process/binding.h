/* Binds threads to the cores that a placement has chosen. */
#ifndef SUNDOG_PROCESS_BINDING_H
#define SUNDOG_PROCESS_BINDING_H

#include "parallel/placement.h"

/* Moves all threads to the rank's share, so that memory which is touched from now on is near it. */
void binding_apply_to_rank(const rank_place *place);

/* Gives the compute threads and all other threads their CPUs. Threads that start later
 * inherit the main thread's. */
void binding_apply_to_threads(const rank_place *place);

/* The same two for one of several runs in the process. They move only the calling thread, whose
 * later threads follow it, and its OpenMP team. OpenMP would give every team the same places, so
 * these override them. */
void binding_apply_to_own_thread(const rank_place *place);
void binding_apply_to_own_team(const rank_place *place);

#endif
