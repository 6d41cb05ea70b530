/* Everything in a run input, as plain data. */
#ifndef SUNDOG_MODEL_SYSTEM_H
#define SUNDOG_MODEL_SYSTEM_H

#include "base/box.h"
#include "base/memory.h"
#include "model/settings.h"
#include "model/topology.h"

/* What -rest2 has done to the topology. All zeros without it. */
typedef struct {
    int atoms;
    double signature;   /* a whole number that tells one choice of atoms from another */
    double factor;      /* of the solute's own energy */
    double temperature; /* K, that this stands for */
} solute_scaling;

typedef struct {
    arena memory; /* owns all that the other members point to */
    const char *written_by;
    int file_version;
    bool double_precision;
    run_settings settings;
    const char *listing; /* of the settings, as lines for the log; NULL unless they are complete */
    topology top;
    solute_scaling solute;
    periodic_box box;
    matrix box_velocity; /* nm/ps */
    vec3 *x;             /* nm */
    vec3 *v;             /* nm/ps, half a step behind x */
    /* As grompp derived them from the free-energy settings, from which mdrun starts instead. */
    int lambda_state; /* less than their state_count; negative if there is none */
    double lambda;    /* the component LAMBDA_FEP */
} md_system;

/* A bit for each axis along which the atom may not move. */
static inline unsigned system_frozen_axes(const md_system *sys, int atom)
{
    return sys->settings.frozen_axes[grouping_of_atom(&sys->top.groupings[GROUPING_FREEZE], atom)];
}

static inline vec3 system_free_part(const md_system *sys, int atom, vec3 motion)
{
    return vec3_select(system_frozen_axes(sys, atom), vec3_of(0, 0, 0), motion);
}

#endif
