#include "physics/term_parameters.h"

#include "base/units.h"
#include "model/perturbation.h"

lj_parameters lj_parameters_of(const double *c)
{
    return (lj_parameters){(float)(6 * c[0]), (float)(12 * c[1])};
}

typedef struct {
    const topology *top;
    const parameter_set *set;
    double coulomb; /* as in pair_model */
} source;

/* Bonds and GROMOS angles are stored as they are used. */
static term_parameters convert_plain(const source *from)
{
    const double *v = from->set->values;
    return (term_parameters){.harmonic = {(float)v[0], .k = (float)v[1]}};
}

static term_parameters convert_angle(const source *from)
{
    const double *v = from->set->values;
    return (term_parameters){
        .harmonic = {(float)(v[0] * RADIANS_PER_DEGREE), (float)v[1], (float)v[2], (float)v[3]}};
}

static term_parameters convert_cosine(const source *from)
{
    const double *v = from->set->values;
    return (term_parameters){.harmonic = {(float)cos(v[0] * RADIANS_PER_DEGREE), .k = (float)v[1]}};
}

static term_parameters torsion_parameters(double degrees, double k, double multiplicity,
                                          double slack)
{
    const double phase = (multiplicity < 0 ? -degrees : degrees) * RADIANS_PER_DEGREE;
    return (term_parameters){.torsion = {(float)cos(phase), (float)sin(phase), (float)k,
                                         (int)fmin(fabs(multiplicity), INT32_MAX),
                                         (float)(slack * RADIANS_PER_DEGREE)}};
}

static term_parameters convert_periodic(const source *from)
{
    const double *v = from->set->values;
    return torsion_parameters(v[0], v[1], v[4], 0);
}

static term_parameters convert_improper(const source *from)
{
    const double *v = from->set->values;
    return torsion_parameters(v[0], v[1], 1, 0);
}

static term_parameters convert_dihedral_restraint(const source *from)
{
    const double *v = from->set->values;
    return torsion_parameters(v[0], v[2], 1, v[1]);
}

static term_parameters convert_series(const source *from)
{
    const double *v = from->set->values;
    term_parameters out = {.series = {0}};
    for (int k = 0; k < LENGTH(out.series); k++) {
        out.series[k] = (float)v[k];
    }
    return out;
}

/* It has a factor and five coefficients, in powers of the opposite cosine. */
static term_parameters convert_bending_torsion(const source *from)
{
    const double *v = from->set->values;
    term_parameters out = {.series = {0}};
    for (int k = 0; k < 5; k++) {
        out.series[k] = (float)(v[0] * v[k + 1] * (k % 2 ? -1 : 1));
    }
    return out;
}

static term_parameters convert_map(const source *from)
{
    const double *v = from->set->values;
    const int side = from->top->map_side;
    return (term_parameters){.map = {(int)v[0] * side * side, side}};
}

static term_parameters convert_pair(const source *from)
{
    const double *v = from->set->values;
    if (from->set->function ==
        FUNCTION_CHARGED_PAIR_14) { /* its fudgeQQ and two charges come first */
        return (term_parameters){
            .pair = {lj_parameters_of(v + 3).c6, lj_parameters_of(v + 3).c12,
                     .own_coulomb = (float)(from->coulomb * v[0] * v[1] * v[2])}};
    }
    return (term_parameters){.pair = {lj_parameters_of(v).c6, lj_parameters_of(v).c12,
                                      .coulomb = (float)(from->coulomb * from->top->fudge_qq)}};
}

static term_parameters convert_restraint(const source *from)
{
    const double *v = from->set->values;
    return (term_parameters){.restraint = {.k = {(float)v[3], (float)v[4], (float)v[5]}}};
}

/* The values are the shape, the reference, the radius and the force constant. */
static term_parameters convert_flat_bottom(const source *from)
{
    const double *v = from->set->values;
    static const unsigned axes_of_shape[FLAT_BOTTOM_SHAPES + 1] = {0, 7, 3, 1, 2, 4, 6, 5, 3};
    const unsigned axes = v[0] >= 1 && v[0] <= FLAT_BOTTOM_SHAPES ? axes_of_shape[(int)v[0]] : 0;
    const float k = (float)v[5];
    return (term_parameters){
        .restraint = {vec3_select(axes, vec3_of(k, k, k), vec3_of(0, 0, 0)), (float)v[4]}};
}

#define TERM_ROW(NAME, function, atoms, energy, conversion, formula) {energy, convert_##conversion},

static const struct {
    const char *energy_name;
    term_parameters (*convert)(const source *from);
} types[TERM_FORCE_TYPES] = {LISTED_TERMS(TERM_ROW)};

bool term_is_in(const topology *top, int type)
{
    bool found = false;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        found |= term_of_function(function) == type && topology_count(top, function) > 0;
    }
    return found;
}

const char *term_energy_name(int type)
{
    return types[type].energy_name;
}

term_parameters parameters_convert_set(const topology *top, const parameter_set *set,
                                       const pair_model *model)
{
    const source *from = &(source){top, set, model->coulomb};
    const int function = from->set->function;
    const double *v = from->set->values;
    if (function >= FUNCTION_SITE_1 && function <= FUNCTION_SITE_N) {
        return (term_parameters){.site = {function, (float)v[0], (float)v[1], (float)v[2]}};
    }
    const int type = term_of_function(function);
    return type < TERM_FORCE_TYPES
               ? types[type].convert(from)
               : (term_parameters){.constraint = {(float)v[0], (float)v[CONSTRAINT_CHANGE]}};
}

term_parameters *parameters_convert(const topology *top, const pair_model *model, arena *pool)
{
    term_parameters *parameters = ARENA_NEW(pool, term_parameters, top->parameter_count + 1);
    for (int i = 0; i < top->parameter_count; i++) {
        parameters[i] = parameters_convert_set(top, &top->parameters[i], model);
    }
    parameters[top->parameter_count].site.function = FUNCTION_SITE_1;
    return parameters;
}
