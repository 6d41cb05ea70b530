/* Potential energies and forces for the frames of a trajectory. As in mdrun, positions are taken as
 * they are, those of virtual sites too. */
#ifndef SUNDOG_RUN_RERUN_H
#define SUNDOG_RUN_RERUN_H

#include "run/loop.h"

/* Collective. Every rank reads the file. */
bool rerun(const evaluator *run, const preparation *p);

#endif
