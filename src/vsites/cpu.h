/* Virtual sites on the CPU. One thread takes all terms of a site, which a search lists together, so
 * a level is one stage. The detail is the level. */
#ifndef SUNDOG_VSITES_CPU_H
#define SUNDOG_VSITES_CPU_H

#include "device/stage.h"

/* The first takes the local_system, and scatters. The second takes site_arguments. */
extern const stage cpu_spread_sites_stage, cpu_build_sites_stage;

#endif
