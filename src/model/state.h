/* All that a run carries from one step to the next, whatever its ranks and its back end. */
#ifndef SUNDOG_MODEL_STATE_H
#define SUNDOG_MODEL_STATE_H

#include "base/lattice.h"
#include "model/support.h"

#include <string.h>

/* It has only doubles. */
typedef struct {
    matrix box;          /* in double precision, so that rounding cannot change its shape */
    matrix box_velocity; /* Parrinello-Rahman's, in nm/ps */
    box_flips flips;     /* since the input's box */
    double pressure[TENSOR_SIZE]; /* what that will next act on */
    double work;                  /* kJ/mol that rescaling has taken out so far */
    double lambda_state;          /* it has an effect only if the run moves between the states */
    /* For each thermostat group. */
    double half_kinetic[MAX_THERMOSTAT_GROUPS]; /* after the last update that summed it */
    double friction[MAX_THERMOSTAT_GROUPS];     /* Nose-Hoover's, in 1/ps */
    double friction_integral[MAX_THERMOSTAT_GROUPS];
} coupling_state;

/* What one module carries from step to step. */
typedef struct {
    const char *name;
    int count;
    double *values;
} state_section;

typedef struct {
    int64_t step; /* the next to be done */
    vec3 *x, *v;  /* as in md_system */
    coupling_state coupling;
    bool is_resumed; /* otherwise it has no sections, and the modules start afresh */
    int section_count;
    state_section *sections;
} md_state;

/* NULL if there is none. */
static inline const state_section *state_find_section(const md_state *state, const char *name)
{
    for (int i = 0; i < state->section_count; i++) {
        if (strcmp(state->sections[i].name, name) == 0) {
            return &state->sections[i];
        }
    }
    return NULL;
}

/* The inner pair list is pruned from the outer one. */
enum { LIST_INNER, LIST_OUTER, LIST_LEVELS };

/* The most that has happened to any one list of a level since the last search. */
typedef struct {
    periodic_box box;  /* when the present list was made */
    float contraction; /* of the box, as a share */
    float farthest;    /* nm that an atom has moved, beyond following the box */
    float extent;      /* nm: that plus the radius of the atom's core */
} list_motion;

/* What a run's pair lists and domains are planned for. */
typedef struct {
    bool is_revised;    /* by what the run has measured; otherwise they come from its start */
    double temperature; /* K */
    double density;     /* atoms/nm^3, as the average atom sees it */
    /* For each list. They are 0 until the list has been too short without them. */
    double speed[LIST_LEVELS];       /* nm a step, of the fastest atom over the list's life */
    double contraction[LIST_LEVELS]; /* the share of a length that the barostat takes at once */
    periodic_box box;
} plan_conditions;

/* Whether they have any speed or contraction. */
static inline bool conditions_allow_for_motion(const plan_conditions *conditions)
{
    bool has_any = false;
    for (int level = 0; level < LIST_LEVELS; level++) {
        has_any |= conditions->speed[level] > 0 || conditions->contraction[level] > 0;
    }
    return has_any;
}

static inline periodic_box state_box(const md_state *state)
{
    return box_of_matrix(&state->coupling.box);
}

#endif
