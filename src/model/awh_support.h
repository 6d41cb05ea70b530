/* What AWH's settings must meet for a run. */
#ifndef SUNDOG_MODEL_AWH_SUPPORT_H
#define SUNDOG_MODEL_AWH_SUPPORT_H

#include "model/system.h"

/* Names the first thing that they ask for and Sundog lacks, in `pool`, or returns NULL. */
const char *awh_find_missing(const md_system *sys, arena *pool);

#endif
