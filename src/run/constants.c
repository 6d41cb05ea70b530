#include "run/constants.h"

#include "run/start_constraints.h"

/* Their neighbours give a liquid's density to a few per cent. */
enum { MOST_SAMPLED_ATOMS = 256 };

static local_dynamics dynamics_of(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const grouping *groupings = sys->top.groupings;
    local_dynamics dynamics = {
        .integrator = s->choices[CHOICE_INTEGRATOR],
        .dt = settings_minimise(s) ? 1 : (float)s->dt,
        .start_time = settings_minimise(s) ? 0 : s->start_time,
        .time_step = settings_minimise(s) ? 0 : s->dt,
        .seed = s->seed,
        .lincs = lincs_settings_of(s),
        .thermostat = settings_have_thermostat(s) ? s->choices[CHOICE_THERMOSTAT] : THERMOSTAT_NONE,
        .thermostat_group_count = s->thermostat_group_count,
        .thermostat_period = s->every.thermostat * s->dt,
        .ensemble_temperature = s->ensemble_temperature,
        .drift_group_count = settings_stop_drift(s) ? groupings[GROUPING_CENTRE_OF_MASS].count : 0,
        .energy_group_count = groupings[GROUPING_ENERGY].count,
        .reference_scaling = s->choices[CHOICE_REFERENCES],
        .fields = {s->fields[0], s->fields[1], s->fields[2]},
    };
    if (settings_have_barostat(s)) {
        dynamics.barostat = (barostat_settings){
            s->choices[CHOICE_BAROSTAT], s->choices[CHOICE_PRESSURE_SHAPE], s->pressure,
            s->compressibility,          s->every.barostat * s->dt,         s->tau_p};
    }
    return dynamics;
}

static void lay_out_sums(local_system *s)
{
    const int cache_line = 16; /* doubles */
    s->sum_momentum = SUM_GROUP_KINETIC + 2 * s->dynamics.thermostat_group_count;
    s->sum_group_energies = s->sum_momentum + 3 * s->dynamics.drift_group_count;
    s->sum_count = s->sum_group_energies + group_energy_count(s->dynamics.energy_group_count);
    s->sum_stride = (int_ceil_div(s->sum_count, cache_line) + 1) * cache_line;
}

void constants_follow_plan(engine *e)
{
    local_system *s = &e->s;
    const run_plan *plan = e->plan;
    s->outer_radius = (float)plan->outer_radius;
    s->inner_radius = (float)plan->inner_radius;
    s->sort.rule = (column_rule){(float)plan->cluster_edge,
                                 4 * (float)e->atom_count / (float)plan->domains + 4096};
    s->mesh.margin = 0.95F * (float)plan->stray; /* so that the box can shrink a little */
}

void constants_set(engine *e, const engine_input *in)
{
    local_system *s = &e->s;
    s->model = pair_model_of(&in->sys->settings);
    s->uniform = uniform_terms_of(in->sys, &s->model);
    s->dynamics = dynamics_of(in->sys);
    s->always_balances = in->plan->balance == BALANCE_YES;
    s->group_radius = (float)in->plan->group_radius;
    s->has_water_sites = in->tables->has_water_sites;
    s->sum_copies = e->device->sum_copies;
    lay_out_sums(s);
    for (int type = 0; type < TERM_TYPES; type++) {
        s->term_types[s->types_before[type]] = (uint8_t)type;
        s->types_before[type + 1] =
            (uint8_t)(s->types_before[type] + (in->tables->term_totals[type] > 0));
    }
    e->atom_count = in->sys->top.atom_count;
    e->group_count = in->tables->group_total;
    e->term_count = tables_count_terms(in->tables, 0, TERM_TYPES);
    s->sample_stride = int_ceil_div(e->atom_count, MOST_SAMPLED_ATOMS);
    s->sample_count = int_ceil_div(e->atom_count, s->sample_stride);
    constants_follow_plan(e);
}
