/* The history that the biases start with: a fresh one, or a checkpoint's. */
#ifndef SUNDOG_FORCES_AWH_START_H
#define SUNDOG_FORCES_AWH_START_H

#include "forces/awh/biases.h"

/* Collective. Declares the state, and gives each bias its history and its priors. */
void biases_start(const setup *at, host_bias *biases);

#endif
