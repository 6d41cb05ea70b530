/* Chains of constraints, and the virtual sites that are in no group, in the starting state. */
#ifndef SUNDOG_RUN_START_TIES_H
#define SUNDOG_RUN_START_TIES_H

#include "stages/tables.h"

/* A move that is to be constrained. */
typedef struct {
    float time; /* ps, at the starting velocities */
    float frozen_mass;
} start_move;

static inline float start_move_mass(start_move move, const md_system *sys, int atom, float mass)
{
    return system_frozen_axes(sys, atom) == ALL_AXES ? move.frozen_mass : mass;
}

/* Sets the corrections of the chained atoms that have a finite mass. */
void ties_correct_chains(md_system *sys, const host_tables *tables, const lincs_settings *lincs,
                         start_move move, vec3 *corrections);

void ties_build_sites(md_system *sys, const host_tables *tables);

#endif
