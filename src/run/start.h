/* The starting state, prepared on the host. */
#ifndef SUNDOG_RUN_START_H
#define SUNDOG_RUN_START_H

#include "model/state.h"
#include "stages/tables.h"

typedef struct {
    double half_kinetic[MAX_THERMOSTAT_GROUPS];
    double temperature;  /* K */
    double density;      /* atoms/nm^3, as the average atom sees it */
    double group_radius; /* nm: the farthest that an atom is, or will be held, from its anchor */
    double core_radius;  /* nm: the largest of any atom */
    double term_span;    /* nm: the farthest that two atoms of a listed term are apart */
} start_summary;

/* Makes each group whole. Unless the run is a continuation, it then constrains the positions and
 * the velocities, and stops the centres of mass. */
bool start_prepare(md_system *sys, const host_tables *tables, bool builds_sites,
                   start_summary *summary, error *err);

/* The state of a prepared system. It shares the system's positions and velocities. */
md_state start_state(const md_system *sys, const start_summary *summary);

/* The atoms that a rank owns, for the caller to free. */
atom_record *start_own_atoms(const md_system *sys, const host_tables *tables, const md_state *state,
                             const domain_layout *layout, const float *planes, int *count);

#endif
