/* What an .mdp file asks for. Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_SETTINGS_H
#define SUNDOG_MODEL_SETTINGS_H

#include "base/portable.h"

enum { INTEGRATOR_LEAP_FROG = 0 };
enum { PERIODIC_XYZ = 0 };
enum { COM_LINEAR = 0, COM_NONE = 2 };
enum { COULOMB_CUTOFF = 0, COULOMB_FIELD = 1, COULOMB_PME = 3, COULOMB_FIELD_ZERO = 16 };
enum { VDW_CUTOFF = 0 };
enum {
    MODIFIER_SHIFT = 1,
    MODIFIER_NONE = 2,
    MODIFIER_POTENTIAL_SWITCH = 3,
    MODIFIER_FORCE_SWITCH = 5
};
enum { TAIL_NONE, TAIL_ENERGY_PRESSURE, TAIL_ENERGY, TAIL_ALL_ENERGY_PRESSURE, TAIL_ALL_ENERGY };
enum { THERMOSTAT_NONE = 0, THERMOSTAT_BERENDSEN = 1, THERMOSTAT_V_RESCALE = 6 };
enum { BAROSTAT_NONE = 0, BAROSTAT_BERENDSEN = 1, BAROSTAT_C_RESCALE = 5 };
enum { PRESSURE_ISOTROPIC = 0 };
enum { CONSTRAINTS_LINCS = 0 };

/* The settings that are chosen from a list of names. */
typedef enum {
    CHOICE_INTEGRATOR,
    CHOICE_PERIODICITY,
    CHOICE_COM,
    CHOICE_COULOMB,
    CHOICE_COULOMB_MODIFIER,
    CHOICE_VDW,
    CHOICE_VDW_MODIFIER,
    CHOICE_TAIL,
    CHOICE_THERMOSTAT,
    CHOICE_BAROSTAT,
    CHOICE_PRESSURE_SHAPE,
    CHOICE_CONSTRAINTS,
    CHOICE_COUNT,
} setting_choice;

/* In steps. Zero or less means never. */
typedef struct {
    int energy_sum, energy_file, log;
    int positions, velocities, forces, compressed;
    int com_removal, thermostat, barostat, search;
} step_intervals;

typedef struct {
    double degrees_of_freedom;
    double temperature; /* K */
    double tau;         /* ps */
} thermostat_group;

enum { SETTINGS_MAX_EXTRAS = 32 };

typedef struct {
    int choices[CHOICE_COUNT];
    int64_t first_step;
    int64_t steps; /* negative: no end */
    double start_time, dt;
    step_intervals every;
    double compressed_precision;
    bool continuation, periodic_molecules;
    int64_t seed;

    double drift_tolerance;    /* kJ/mol/ps an atom; not positive: rlist is fixed */
    double pressure_tolerance; /* bar; not positive: none */
    double rlist, rcoulomb, rvdw, rvdw_switch;
    double epsilon_r, epsilon_rf; /* 0 means infinity */
    int grid[3], pme_order;
    double ewald_rtol;

    int thermostat_group_count;
    thermostat_group *thermostat_groups;
    double ensemble_temperature;
    double tau_p, pressure, compressibility; /* ps, bar, 1/bar */

    int lincs_order, lincs_iterations;
    double lincs_warn_angle; /* degrees */

    /* Everything else that the input switches on, by name. The reader puts here whatever it has no
     * field for, so a feature cannot be dropped unnoticed. */
    int extra_count;
    const char *extras[SETTINGS_MAX_EXTRAS];
    /* False when the reader stopped at one of those, and left later fields unread. */
    bool complete;
} run_settings;

/* The .mdp option, and its value as an .mdp spells it. */
const char *choice_option(setting_choice which);
const char *choice_value(const run_settings *settings, setting_choice which);

static inline bool settings_use_pme(const run_settings *settings)
{
    return settings->choices[CHOICE_COULOMB] == COULOMB_PME;
}

/* The longer of the two. */
static inline double settings_cutoff(const run_settings *settings)
{
    return settings->rcoulomb > settings->rvdw ? settings->rcoulomb : settings->rvdw;
}

static inline bool settings_have_thermostat(const run_settings *settings)
{
    return settings->choices[CHOICE_THERMOSTAT] != THERMOSTAT_NONE;
}

static inline bool settings_have_barostat(const run_settings *settings)
{
    return settings->choices[CHOICE_BAROSTAT] != BAROSTAT_NONE;
}

static inline double settings_time(const run_settings *settings, int64_t step)
{
    return settings->start_time + (double)step * settings->dt;
}

#endif
