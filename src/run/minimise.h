/* Steepest descent. The atoms stay on the device; the host only decides whether to keep a move. */
#ifndef SUNDOG_RUN_MINIMISE_H
#define SUNDOG_RUN_MINIMISE_H

#include "run/loop.h"

/* Collective. A run that is stopped early ends with its lowest state in the .trr, and no .gro. */
bool minimise(const evaluator *run, const md_system *sys, const schedule *plan);

#endif
