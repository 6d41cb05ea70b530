/* Coupled constraints on the CPU. */
#ifndef SUNDOG_CONSTRAINTS_CPU_H
#define SUNDOG_CONSTRAINTS_CPU_H

#include "constraints/loops.h"

/* For fewer coupled atoms, the threads would lose more by meeting in each round than they gain. */
static inline bool threads_share_coupled(int atoms, int threads)
{
    return atoms >= int_min(256 * threads, 1024);
}
#include "device/stage.h"

/* Does what so many of lincs_round_stage do, a vector of atoms at a time. Takes a lincs_series. */
extern const stage cpu_lincs_series_stage;

#endif
