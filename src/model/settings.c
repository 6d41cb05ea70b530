#include "model/settings.h"

enum { MAX_VALUES = 18 };

#define MODIFIER_NAMES                                                                             \
    {                                                                                              \
        "Potential-shift-Verlet", "Potential-shift", "None", "Potential-switch", "Exact-cutoff",   \
            "Force-switch"                                                                         \
    }

static const struct {
    const char *option;
    const char *values[MAX_VALUES];
} choices[CHOICE_COUNT] = {
    [CHOICE_INTEGRATOR] = {"integrator",
                           {"md", "steep", "cg", "bd", "sd2", "nm", "l-bfgs", "tpi", "tpic", "sd",
                            "md-vv", "md-vv-avek", "mimic"}},
    [CHOICE_PERIODICITY] = {"pbc", {"xyz", "no", "xy", "screw"}},
    [CHOICE_COM] = {"comm-mode", {"Linear", "Angular", "None", "Linear-acceleration-correction"}},
    [CHOICE_COULOMB] = {"coulombtype",
                        {"Cut-off", "Reaction-Field", "Generalized-Reaction-Field", "PME", "Ewald",
                         "P3M-AD", "Poisson", "Switch", "Shift", "User", "Generalized-Born",
                         "Reaction-Field-nec", "Encad-shift", "PME-User", "PME-Switch",
                         "PME-User-Switch", "Reaction-Field-zero", "FMM"}},
    [CHOICE_COULOMB_MODIFIER] = {"coulomb-modifier", MODIFIER_NAMES},
    [CHOICE_VDW] = {"vdwtype", {"Cut-off", "Switch", "Shift", "User", "Encad-shift", "PME"}},
    [CHOICE_VDW_MODIFIER] = {"vdw-modifier", MODIFIER_NAMES},
    [CHOICE_DISPERSION] = {"DispCorr", {"No", "EnerPres", "Ener", "AllEnerPres", "AllEner"}},
    [CHOICE_THERMOSTAT] = {"tcoupl",
                           {"No", "Berendsen", "Nose-Hoover", "yes", "Andersen", "Andersen-massive",
                            "V-rescale"}},
    [CHOICE_BAROSTAT] = {"pcoupl",
                         {"No", "Berendsen", "Parrinello-Rahman", "Isotropic", "MTTK",
                          "C-rescale"}},
    [CHOICE_PRESSURE_SHAPE] = {"pcoupltype",
                               {"Isotropic", "Semiisotropic", "Anisotropic", "Surface-Tension"}},
    [CHOICE_CONSTRAINTS] = {"constraint-algorithm", {"LINCS", "SHAKE"}},
    [CHOICE_REFERENCES] = {"refcoord-scaling", {"No", "All", "COM"}},
};

const char *choice_option(setting_choice which)
{
    return choices[which].option;
}

const char *choice_value(const run_settings *settings, setting_choice which)
{
    const int value = settings->choices[which];
    const bool known = value >= 0 && value < MAX_VALUES && choices[which].values[value];
    return known ? choices[which].values[value] : "(unknown)";
}

integrator_family settings_family(const run_settings *settings)
{
    /* In the order of the names above. */
    static const integrator_family families[] = {
        FAMILY_NEWTONIAN, FAMILY_MINIMISER,  FAMILY_MINIMISER, FAMILY_STOCHASTIC,
        FAMILY_OTHER,     FAMILY_OTHER,      FAMILY_MINIMISER, FAMILY_OTHER,
        FAMILY_OTHER,     FAMILY_STOCHASTIC, FAMILY_NEWTONIAN, FAMILY_NEWTONIAN};
    const int which = settings->choices[CHOICE_INTEGRATOR];
    return which >= 0 && which < LENGTH(families) ? families[which] : FAMILY_OTHER;
}

double settings_hottest_reference(const run_settings *settings)
{
    double hottest = 0;
    for (int g = 0; g < settings->thermostat_group_count; g++) {
        const thermostat_group *group = &settings->thermostat_groups[g];
        hottest = group->annealing ? hottest : fmax(hottest, group->temperature);
        for (int k = 0; group->annealing && k < group->point_count; k++) {
            /* GCC 12 for Arm crashes when it vectorises this with fmax. */
            const double point = settings->annealing_points[group->first_point + k].temperature;
            hottest = point > hottest ? point : hottest;
        }
    }
    return settings_have_thermostat(settings) || settings_have_friction(settings) ? hottest : 0;
}
