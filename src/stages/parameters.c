#include "stages/parameters.h"

#include "base/units.h"

static const struct {
    int function;
    const char *energy_name;
} term_types[TERM_FORCE_TYPES] = {
    [TERM_BOND] = {FUNCTION_BOND, "Bond"},
    [TERM_GROMOS_BOND] = {FUNCTION_GROMOS_BOND, "G96Bond"},
    [TERM_HARMONIC] = {FUNCTION_HARMONIC, "Harmonic Pot."},
    [TERM_ANGLE] = {FUNCTION_ANGLE, "Angle"},
    [TERM_GROMOS_ANGLE] = {FUNCTION_GROMOS_ANGLE, "G96Angle"},
    [TERM_RESTRICTED_ANGLE] = {FUNCTION_RESTRICTED_ANGLE, "Restr. Angles"},
    [TERM_UREY_BRADLEY] = {FUNCTION_UREY_BRADLEY, "U-B"},
    [TERM_PROPER] = {FUNCTION_PROPER, "Proper Dih."},
    [TERM_RYCKAERT_BELLEMANS] = {FUNCTION_RYCKAERT_BELLEMANS, "Ryckaert-Bell."},
    [TERM_BENDING_TORSION] = {FUNCTION_BENDING_TORSION, "CBT Dih."},
    [TERM_FOURIER] = {FUNCTION_FOURIER, "Fourier Dih."},
    [TERM_IMPROPER] = {FUNCTION_IMPROPER, "Improper Dih."},
    [TERM_PERIODIC_IMPROPER] = {FUNCTION_PERIODIC_IMPROPER, "Per. Imp. Dih."},
    [TERM_CMAP] = {FUNCTION_CMAP, "CMAP Dih."},
    [TERM_PAIR_14] = {FUNCTION_PAIR_14, "LJ-14"},
    [TERM_POSITION_RESTRAINT] = {FUNCTION_POSITION_RESTRAINT, "Position Rest."},
    [TERM_FLAT_BOTTOM] = {FUNCTION_FLAT_BOTTOM, "Flat-b. P-R."},
    [TERM_DIHEDRAL_RESTRAINT] = {FUNCTION_DIHEDRAL_RESTRAINT, "Dih. Rest."},
};

bool term_covers(int type, int function)
{
    return function == term_types[type].function ||
           (type == TERM_PAIR_14 && function == FUNCTION_CHARGED_PAIR_14);
}

bool term_is_in(const topology *top, int type)
{
    bool found = false;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        found |= term_covers(type, function) && topology_count(top, function) > 0;
    }
    return found;
}

const char *term_energy_name(int type)
{
    return term_types[type].energy_name;
}

lj_parameters lj_parameters_of(const double *c)
{
    return (lj_parameters){(float)(6 * c[0]), (float)(12 * c[1])};
}

static term_parameters torsion_parameters(double degrees, double k, double multiplicity,
                                          double slack)
{
    const double phase = (multiplicity < 0 ? -degrees : degrees) * RADIANS_PER_DEGREE;
    return (term_parameters){.torsion = {(float)cos(phase), (float)sin(phase), (float)k,
                                         (int)fmin(fabs(multiplicity), INT32_MAX),
                                         (float)(slack * RADIANS_PER_DEGREE)}};
}

/* Bending-torsion has a factor and five coefficients, in powers of the opposite cosine. */
static term_parameters series_parameters(const parameter_set *set)
{
    const double *v = set->values;
    term_parameters out = {.series = {0}};
    for (int k = 0; k < LENGTH(out.series); k++) {
        const double opposite = k < 5 ? v[0] * v[k + 1] * (k % 2 ? -1 : 1) : 0;
        out.series[k] = (float)(set->function == FUNCTION_BENDING_TORSION ? opposite : v[k]);
    }
    return out;
}

/* The values are the shape, the reference, the radius and the force constant. */
static term_parameters flat_bottom_parameters(const double *v)
{
    static const unsigned axes_of_shape[FLAT_BOTTOM_SHAPES + 1] = {0, 7, 3, 1, 2, 4, 6, 5, 3};
    const unsigned axes = v[0] >= 1 && v[0] <= FLAT_BOTTOM_SHAPES ? axes_of_shape[(int)v[0]] : 0;
    const float k = (float)v[5];
    return (term_parameters){
        .restraint = {vec3_select(axes, vec3_of(k, k, k), vec3_of(0, 0, 0)), (float)v[4]}};
}

static term_parameters convert(const topology *top, const parameter_set *set, double coulomb)
{
    const double *v = set->values;
    if (set->function >= FUNCTION_SITE_1 && set->function <= FUNCTION_SITE_N) {
        return (term_parameters){.site = {set->function, (float)v[0], (float)v[1], (float)v[2]}};
    }
    switch (set->function) {
    case FUNCTION_ANGLE:
    case FUNCTION_UREY_BRADLEY:
        return (term_parameters){.harmonic = {(float)(v[0] * RADIANS_PER_DEGREE), (float)v[1],
                                              (float)v[2], (float)v[3]}};
    case FUNCTION_RESTRICTED_ANGLE:
        return (term_parameters){
            .harmonic = {(float)cos(v[0] * RADIANS_PER_DEGREE), .k = (float)v[1]}};
    case FUNCTION_PROPER:
    case FUNCTION_PERIODIC_IMPROPER:
        return torsion_parameters(v[0], v[1], v[4], 0);
    case FUNCTION_IMPROPER:
        return torsion_parameters(v[0], v[1], 1, 0);
    case FUNCTION_DIHEDRAL_RESTRAINT:
        return torsion_parameters(v[0], v[2], 1, v[1]);
    case FUNCTION_RYCKAERT_BELLEMANS:
    case FUNCTION_FOURIER:
    case FUNCTION_BENDING_TORSION:
        return series_parameters(set);
    case FUNCTION_CMAP:
        return (term_parameters){.map = {(int)v[0] * top->map_side * top->map_side, top->map_side}};
    case FUNCTION_PAIR_14:
        return (term_parameters){.pair = {lj_parameters_of(v).c6, lj_parameters_of(v).c12,
                                          .coulomb = (float)(coulomb * top->fudge_qq)}};
    case FUNCTION_CHARGED_PAIR_14: /* its fudgeQQ and two charges come first */
        return (term_parameters){.pair = {lj_parameters_of(v + 3).c6, lj_parameters_of(v + 3).c12,
                                          .own_coulomb = (float)(coulomb * v[0] * v[1] * v[2])}};
    case FUNCTION_POSITION_RESTRAINT:
        return (term_parameters){.restraint = {.k = {(float)v[3], (float)v[4], (float)v[5]}}};
    case FUNCTION_FLAT_BOTTOM:
        return flat_bottom_parameters(v);
    default: /* bonds, constraints and GROMOS angles are stored as they are used */
        return (term_parameters){.harmonic = {(float)v[0], .k = (float)v[1]}};
    }
}

term_parameters *parameters_convert(const topology *top, const pair_model *model, arena *pool)
{
    term_parameters *parameters = ARENA_NEW(pool, term_parameters, top->parameter_count + 1);
    for (int i = 0; i < top->parameter_count; i++) {
        parameters[i] = convert(top, &top->parameters[i], model->coulomb);
    }
    parameters[top->parameter_count].site.function = FUNCTION_SITE_1;
    return parameters;
}
