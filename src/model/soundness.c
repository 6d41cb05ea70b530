#include "model/soundness.h"

#include "model/limits.h"

static const char *find_impossible_setting(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    if (!(s->dt > 0)) {
        return "dt is not positive";
    }
    if (s->every.search < 1 || s->epsilon_r < 0) {
        return "nstlist or epsilon-r is out of range";
    }
    if (settings_use_pme(s) &&
        int_min(s->grid[0], int_min(s->grid[1], s->grid[2])) < s->pme_order) {
        return "the PME grid has fewer points along an edge than pme-order";
    }
    if (settings_have_barostat(s) && !(s->tau_p > 0)) {
        return "tau-p is not positive";
    }
    if (settings_switch_vdw(s) &&
        (s->rvdw_switch >= s->rvdw ||
         (s->rvdw_switch == 0 && s->choices[CHOICE_DISPERSION] != DISPERSION_NONE))) {
        return "rvdw-switch is out of range";
    }
    if (s->thermostat_group_count < 1 ||
        s->thermostat_group_count != sys->top.groupings[GROUPING_TEMPERATURE].count) {
        return "the topology and the settings disagree about tc-grps";
    }
    return NULL;
}

static const char *find_impossible_group(const run_settings *s)
{
    for (int g = 0; g < s->thermostat_group_count; g++) {
        const thermostat_group *group = &s->thermostat_groups[g];
        if (group->degrees_of_freedom < 0 || group->degrees_of_freedom > 3.0 * MAX_ATOMS ||
            (settings_have_thermostat(s) && group->temperature < 0)) {
            return "ref-t or a group's degrees of freedom are out of range";
        }
        if (group->annealing && group->point_count < 1) {
            return "an annealing schedule has no points";
        }
    }
    return NULL;
}

static const char *find_impossible_water(const topology *top)
{
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        const interaction_list *list = &type->lists[FUNCTION_SETTLE];
        for (int n = 0; n < list->count && type->copies > 0; n++) {
            const double *lengths = top->parameters[interaction_entry(list, n)[0]].values;
            if (!(lengths[1] > 0 && lengths[1] < 2 * lengths[0])) {
                return "the distances of a SETTLE water do not make a triangle";
            }
        }
    }
    return NULL;
}

static const char *find_impossible_map(const topology *top)
{
    for (const parameter_set *set = top->parameters; set < top->parameters + top->parameter_count;
         set++) {
        const double first = set->values[0];
        if (set->function == FUNCTION_CMAP &&
            (first < 0 || first >= top->map_count || top->map_side < 1)) {
            return "a CMAP term lacks its map";
        }
    }
    return NULL;
}

static const char *find_impossible_box(const md_system *sys)
{
    const periodic_box *box = &sys->box;
    if (!(box_least_diagonal(box) > 0) || box->a.y != 0 || box->a.z != 0 || box->b.z != 0 ||
        !box_is_reduced(box)) {
        return "the box is not in GROMACS's reduced triclinic form";
    }
    if (settings_cutoff(&sys->settings) > box_longest_cutoff(box)) {
        return "the cut-off is longer than half the box";
    }
    return NULL;
}

const char *soundness_find_problem(const md_system *sys)
{
    const char *problem = find_impossible_setting(sys);
    problem = problem ? problem : find_impossible_group(&sys->settings);
    problem = problem ? problem : find_impossible_water(&sys->top);
    problem = problem ? problem : find_impossible_map(&sys->top);
    return problem ? problem : find_impossible_box(sys);
}
