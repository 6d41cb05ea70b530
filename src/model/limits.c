#include "model/limits.h"

typedef struct {
    double terms, exclusions; /* in the whole system */
    double multiplicity, constraint;
} topology_extremes;

static topology_extremes measure_topology(const topology *top)
{
    topology_extremes found = {0};
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        for (int function = 0; function < FUNCTION_COUNT; function++) {
            found.terms += (double)type->copies * type->lists[function].count;
        }
        found.exclusions += (double)type->copies * type->excluded_start[type->atom_count];
    }
    for (int i = 0; i < top->parameter_count; i++) {
        const int function = top->parameters[i].function;
        const double *values = top->parameters[i].values;
        if (function == FUNCTION_PROPER || function == FUNCTION_PERIODIC_IMPROPER) {
            found.multiplicity = fmax(found.multiplicity, fabs(values[4]));
        } else if (function >= FUNCTION_CONSTRAINT && function <= FUNCTION_SETTLE) {
            found.constraint = fmax(found.constraint, values[0]);
        }
    }
    return found;
}

const char *limits_find_exceeded(const md_system *sys, arena *pool)
{
    const run_settings *s = &sys->settings;
    const topology_extremes top = measure_topology(&sys->top);
    const double atoms = sys->top.atom_count;
    const int *grid = settings_use_pme(s) ? s->grid : (const int[3]){0};
    const free_energy_settings *fep = settings_have_free_energy(s) ? &s->free_energy : NULL;
    const double most_points =
        fmin(fmax(MAX_GRID_POINTS_PER_ATOM * atoms, SMALL_GRID_POINTS), MAX_GRID_POINTS);
    const struct {
        const char *name;
        double value, least, most;
    } ranges[] = {
        {"tc-grps", s->thermostat_group_count, 0, MAX_THERMOSTAT_GROUPS},
        {"comm-grps", sys->top.groupings[GROUPING_CENTRE_OF_MASS].count, 0, MAX_COM_GROUPS},
        {"energygrps", sys->top.groupings[GROUPING_ENERGY].count, 0, MAX_ENERGY_GROUPS},
        {"foreign lambda states", fep ? foreign_states(fep).count : 0, 0, MAX_FOREIGN_STATES},
        {"as dh-hist-size", fep ? fep->dhdl.histogram_size : 0, 0, MAX_HISTOGRAM_BINS},
        {"interactions for each atom", top.terms / atoms, 0, MAX_TERMS_PER_ATOM},
        {"exclusions for each atom", top.exclusions / atoms, 0, MAX_EXCLUSIONS_PER_ATOM},
        {"as a dihedral's multiplicity", top.multiplicity, 0, MAX_MULTIPLICITY},
        {"nm as a constraint's length", top.constraint, 0, MAX_LENGTH},
        {"as lincs-order", s->lincs_order, 0, MAX_LINCS_ORDER},
        {"as lincs-iter", s->lincs_iterations, 0, MAX_LINCS_ITERATIONS},
        {"PME grid points along an edge", int_max(grid[0], int_max(grid[1], grid[2])), 0,
         MAX_GRID_EDGE},
        {"PME grid points", (double)grid[0] * grid[1] * grid[2], 0, most_points},
        {"nm as an edge of the box", fmaxf(sys->box.a.x, fmaxf(sys->box.b.y, sys->box.c.z)), 0,
         MAX_LENGTH},
        {"nm as rvdw", s->rvdw, MIN_CUTOFF, MAX_LENGTH},
        {"nm as rcoulomb", s->rcoulomb, MIN_CUTOFF, MAX_LENGTH},
        {"nm as rlist", s->rlist, 0, MAX_LENGTH},
        {"ps as dt", s->dt, MIN_TIME_STEP, MAX_TIME_STEP},
        {"K as ref-t", fmax(s->ensemble_temperature, settings_hottest_reference(s)), 0,
         MAX_TEMPERATURE},
    };
    for (int i = 0; i < LENGTH(ranges); i++) {
        /* What is not even positive is for support_check to refuse. */
        const bool low = ranges[i].value > 0 && ranges[i].value < ranges[i].least;
        if (low || ranges[i].value > ranges[i].most) {
            return arena_printf(pool, "%s than %.10g %s", low ? "less" : "more",
                                low ? ranges[i].least : ranges[i].most, ranges[i].name);
        }
    }
    return NULL;
}
