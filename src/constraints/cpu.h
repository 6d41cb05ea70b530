/* Coupled constraints on the CPU. */
#ifndef SUNDOG_CONSTRAINTS_CPU_H
#define SUNDOG_CONSTRAINTS_CPU_H

#include "constraints/loops.h"
#include "device/stage.h"

/* Does what so many of lincs_round_stage do, a vector of atoms at a time. Takes a lincs_series. */
extern const stage cpu_lincs_series_stage;

#endif
