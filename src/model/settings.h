/* What an .mdp file asks for. Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_SETTINGS_H
#define SUNDOG_MODEL_SETTINGS_H

#include "base/matrix.h"
#include "model/awh.h"
#include "model/expanded_ensemble.h"
#include "model/free_energy.h"
#include "model/pull.h"
#include "model/tempering.h"

enum { INTEGRATOR_LEAP_FROG = 0 };
enum { PERIODIC_XYZ = 0 };
enum { COM_LINEAR = 0, COM_NONE = 2 };
enum { COULOMB_CUTOFF = 0, COULOMB_FIELD = 1, COULOMB_PME = 3, COULOMB_FIELD_ZERO = 16 };
enum { PME_LEAST_ORDER = 4, PME_MOST_ORDER = 6 };
enum { VDW_CUTOFF = 0 };
enum {
    MODIFIER_SHIFT = 1,
    MODIFIER_NONE = 2,
    MODIFIER_POTENTIAL_SWITCH = 3,
    MODIFIER_FORCE_SWITCH = 5
};
enum {
    DISPERSION_NONE,
    DISPERSION_ENERGY_PRESSURE,
    DISPERSION_ENERGY,
    DISPERSION_ALL_ENERGY_PRESSURE,
    DISPERSION_ALL_ENERGY
};
enum {
    THERMOSTAT_NONE = 0,
    THERMOSTAT_BERENDSEN = 1,
    THERMOSTAT_NOSE_HOOVER = 2,
    THERMOSTAT_V_RESCALE = 6
};
enum {
    BAROSTAT_NONE = 0,
    BAROSTAT_BERENDSEN = 1,
    BAROSTAT_PARRINELLO_RAHMAN = 2,
    BAROSTAT_C_RESCALE = 5
};
enum {
    PRESSURE_ISOTROPIC,
    PRESSURE_SEMI_ISOTROPIC,
    PRESSURE_ANISOTROPIC,
    PRESSURE_SURFACE_TENSION
};
enum { REFERENCES_FIXED, REFERENCES_SCALED, REFERENCES_CENTRED };
enum { ANNEALING_NONE, ANNEALING_SINGLE, ANNEALING_PERIODIC };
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
    CHOICE_DISPERSION,
    CHOICE_THERMOSTAT,
    CHOICE_BAROSTAT,
    CHOICE_PRESSURE_SHAPE,
    CHOICE_CONSTRAINTS,
    CHOICE_REFERENCES,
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
    int annealing;
    int first_point, point_count; /* among the annealing points */
} thermostat_group;

typedef struct {
    double time, temperature;
} annealing_point;

/* Along one axis: E(t) = strength cos(frequency (t - peak)) exp(-(t - peak)^2 / 2 width^2), or just
 * strength cos(frequency t) if the width is 0. */
typedef struct {
    double strength, frequency, peak, width; /* V/nm, 1/ps, ps, ps */
} electric_field;

/* PME with the split of physics/prolate.h. No input has it: plan/mesh_choice.h chooses it. */
typedef struct {
    double bandwidth; /* 0 for the input's Gaussian */
    double widening;  /* of the splines; see spline_at */
    double spacing;   /* nm; the widest at which the grid is accurate enough */
    int finest[3];    /* the input's grid, which is accurate enough in any box */
    int input_order;  /* it stays if the run goes back to the input's PME */
} prolate_settings;

enum { SETTINGS_MAX_EXTRAS = 32 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, ordered by topic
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
    prolate_settings prolate;

    int thermostat_group_count;
    thermostat_group *thermostat_groups;
    int annealing_point_count;
    annealing_point *annealing_points;
    double ensemble_temperature; /* negative: that of the first thermostat group */
    double constant_temperature; /* that, if the run has one and keeps it; else negative */
    bool prints_friction;
    double tau_p;                     /* ps */
    matrix pressure, compressibility; /* bar and 1/bar; a surface tension is in bar nm */

    uint8_t frozen_axes[256]; /* for each of the freezegrps, a bit for each axis */
    electric_field fields[3];
    /* With REFERENCES_CENTRED, in fractions of the box: one, or one for each of the comm-grps. */
    int reference_centre_count;
    const vec3 *reference_centres, *reference_centres_b; /* in states A and B */

    double descent_step, descent_tolerance; /* nm and kJ/mol/nm */

    int lincs_order, lincs_iterations;
    double lincs_warn_angle; /* degrees */

    free_energy_settings free_energy;
    tempering_settings tempering;
    expanded_settings expanded;
    pull_settings pull;
    awh_settings awh;

    /* userint1 and so on, for modules that users add. As in mdrun, nothing else looks at them. */
    int user_integers[4];
    double user_reals[4]; /* they may not be finite */

    /* Everything else that the input switches on, by name. The reader puts here whatever it has no
     * field for or no run acts on, so a feature cannot be dropped unnoticed. */
    int extra_count;
    const char *extras[SETTINGS_MAX_EXTRAS];
    /* False when the reader stopped at one of those, and left later fields unread. */
    bool complete;
} run_settings;

/* The .mdp option, and its value as an .mdp spells it. */
const char *choice_option(setting_choice which);
const char *choice_value(const run_settings *settings, setting_choice which);

static inline bool settings_have_field(const run_settings *settings)
{
    const electric_field *along = settings->fields;
    return along[0].strength != 0 || along[1].strength != 0 || along[2].strength != 0;
}

static inline bool settings_have_free_energy(const run_settings *settings)
{
    return settings->free_energy.method != FREE_ENERGY_NONE;
}

/* From one to another, by the choice of a module. */
static inline bool settings_move_lambda_state(const run_settings *settings)
{
    return awh_count_lambda_dimensions(&settings->awh) > 0;
}

static inline bool settings_use_pme(const run_settings *settings)
{
    return settings->choices[CHOICE_COULOMB] == COULOMB_PME;
}

static inline bool settings_switch_vdw(const run_settings *settings)
{
    const int modifier = settings->choices[CHOICE_VDW_MODIFIER];
    return modifier == MODIFIER_FORCE_SWITCH || modifier == MODIFIER_POTENTIAL_SWITCH;
}

/* The longer of the two. */
static inline bool settings_use_prolate(const run_settings *settings)
{
    return settings->prolate.bandwidth > 0;
}

static inline bool settings_began_prolate(const run_settings *settings)
{
    return settings->prolate.input_order > 0;
}

static inline double settings_cutoff(const run_settings *settings)
{
    return settings->rcoulomb > settings->rvdw ? settings->rcoulomb : settings->rvdw;
}

/* All that code outside an integrator's own module asks about it. */
typedef enum {
    FAMILY_OTHER,
    FAMILY_NEWTONIAN,  /* dynamics that a thermostat may act on */
    FAMILY_STOCHASTIC, /* dynamics whose own friction holds the temperature */
    FAMILY_MINIMISER,
} integrator_family;

integrator_family settings_family(const run_settings *settings);

static inline bool settings_minimise(const run_settings *settings)
{
    return settings_family(settings) == FAMILY_MINIMISER;
}

static inline bool settings_have_friction(const run_settings *settings)
{
    return settings_family(settings) == FAMILY_STOCHASTIC;
}

/* One that acts on the kinetic energy. */
static inline bool settings_have_thermostat(const run_settings *settings)
{
    return settings->choices[CHOICE_THERMOSTAT] != THERMOSTAT_NONE &&
           settings_family(settings) == FAMILY_NEWTONIAN;
}

static inline bool settings_use_nose_hoover(const run_settings *settings)
{
    return settings_have_thermostat(settings) &&
           settings->choices[CHOICE_THERMOSTAT] == THERMOSTAT_NOSE_HOOVER;
}

static inline bool settings_remove_com_motion(const run_settings *settings)
{
    return settings->choices[CHOICE_COM] == COM_LINEAR && !settings_minimise(settings);
}

static inline bool settings_have_barostat(const run_settings *settings)
{
    return settings->choices[CHOICE_BAROSTAT] != BAROSTAT_NONE && !settings_minimise(settings);
}

static inline bool settings_use_parrinello_rahman(const run_settings *settings)
{
    return settings_have_barostat(settings) &&
           settings->choices[CHOICE_BAROSTAT] == BAROSTAT_PARRINELLO_RAHMAN;
}

/* The highest ref-t, of annealing too; 0 if nothing holds the temperature. */
double settings_hottest_reference(const run_settings *settings);

static inline double settings_time(const run_settings *settings, int64_t step)
{
    return settings->start_time + (double)step * settings->dt;
}

static inline bool settings_write_trr(const run_settings *s)
{
    return s->every.positions > 0 || s->every.velocities > 0 || s->every.forces > 0 ||
           settings_minimise(s);
}

/* The elements of the box, and of its velocity, that an energy file has: the diagonal, and what is
 * below it if the barostat can shear. */
static inline int settings_box_elements(const run_settings *settings)
{
    return matrix_shears(&settings->compressibility) ? 6 : 3;
}

typedef struct {
    const char *name;
    int row, column;
} box_element;

static inline box_element box_element_at(int index)
{
    static const char *const names[] = {"XX", "YY", "ZZ", "YX", "ZX", "ZY"};
    const char *name = names[index];
    const box_element element = {name, name[0] - 'X', name[1] - 'X'};
    return element;
}

#endif
