/* What the stages of the coupling work on. */
#ifndef SUNDOG_COUPLING_ARGUMENTS_H
#define SUNDOG_COUPLING_ARGUMENTS_H

#include "core/local.h"
#include "physics/barostats.h"
#include "physics/thermostats.h"

/* What the step's sums lead to for the atoms. */
typedef struct {
    vec3 scaling[3]; /* of positions, as a matrix of barostats.h */
    vec3 com_velocity[MAX_COM_GROUPS + 1];
} coupling_results;

/* The sums that a record gets, from `first_recorded` on. Each thermostat group has the last three.
 */
enum { RECORDED_ENERGY, RECORDED_BOX_VELOCITY, RECORDED_GROUPS = RECORDED_BOX_VELOCITY + 9 };
enum { RECORDED_SCALE, RECORDED_FRICTION, RECORDED_INTEGRAL, RECORDED_PER_GROUP };

/* The variables of the thermostats and the barostat are in the state's `coupling`, and in no
 * section of their own, because GROMACS's checkpoints have entries for them. */
typedef struct {
    heat_bath bath;
    int thermostat, thermostat_group_count;
    double thermostat_period;
    barostat_settings barostat;
    double ensemble_temperature; /* as in run_settings */
    int com_group_count;
    const double *com_masses;
    step_kind acts_on_pressure, removes_com_motion;
    coupling_results *results;
    int first_recorded;

    /* The domain's. */
    run_state *state;
    uniform_terms uniform;
    float cutoff2;
    const double *totals, *momenta;
    record_ring records;
    int home_slots;
    const atom_tag *tags;
    vec4 *xq, *v, *shifts;
} coupling_arguments;

extern const stage couple_stage, conclude_stage, flip_stage, rescale_stage;

#endif
