/* The stages of virtual sites. */
#ifndef SUNDOG_VSITES_SITE_ARGUMENTS_H
#define SUNDOG_VSITES_SITE_ARGUMENTS_H

#include "core/local.h"

/* These take the local_system. */
extern const stage lift_sites_stage, spread_sites_stage, spread_water_stage, aim_sites_stage;

typedef struct {
    local_system s;
    vec4 *velocities; /* that get the moves over dt; NULL at a start, where a move may be long */
} site_arguments;
extern const stage move_sites_stage;

#endif
