/* Potential energies and forces for the frames of a trajectory. As in mdrun, positions are taken as
 * they are, those of virtual sites too. */
#ifndef SUNDOG_SIM_RERUN_H
#define SUNDOG_SIM_RERUN_H

#include "loop/loop.h"
#include "sim/preparation.h"

/* Collective. Every rank reads the file. */
bool rerun(loop *run, const preparation *p);

#endif
