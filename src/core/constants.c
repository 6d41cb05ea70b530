#include "core/constants.h"

#include "physics/lincs.h"

/* Their neighbours give a liquid's density to a few per cent. */
enum { MOST_SAMPLED_ATOMS = 256 };

/* In atoms/nm^3: more than diamond has. */
static const double densest_matter = 200;

lincs_settings lincs_settings_of(const run_settings *settings)
{
    const double cosine = cos(fmin(settings->lincs_warn_angle, 90) * RADIANS_PER_DEGREE);
    return (lincs_settings){settings->lincs_order, settings->lincs_iterations,
                            (float)(cosine * cosine), .forgives = settings_minimise(settings)};
}

static local_dynamics dynamics_of(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const grouping *groupings = sys->top.groupings;
    return (local_dynamics){
        .dt = settings_minimise(s) ? 1 : (float)s->dt,
        .lincs = lincs_settings_of(s),
        .thermostat_group_count = s->thermostat_group_count,
        .com_group_count =
            settings_remove_com_motion(s) ? groupings[GROUPING_CENTRE_OF_MASS].count : 0,
        .energy_group_count = groupings[GROUPING_ENERGY].count,
    };
}

static void lay_out_sums(local_system *s)
{
    s->sum_momentum = SUM_GROUP_KINETIC + 2 * s->dynamics.thermostat_group_count;
    s->sum_group_energies = s->sum_momentum + 3 * s->dynamics.com_group_count;
    s->sum_count = s->sum_group_energies + group_energy_count(s->dynamics.energy_group_count);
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

void constants_describe(local_system *s, const md_system *sys, const host_tables *tables)
{
    s->dynamics = dynamics_of(sys);
    s->has_water_sites = tables->has_water_sites;
    lay_out_sums(s);
    for (int type = 0; type < TERM_TYPES; type++) {
        s->term_types[s->types_before[type]] = (uint8_t)type;
        s->types_before[type + 1] =
            (uint8_t)(s->types_before[type] + (tables->term_totals[type] > 0));
    }
}

/* One exchange serves two projections of LINCS, which are all that it has by default. With more,
 * the remote atoms would outnumber those at home. */
static void describe_remote_atoms(engine *e, const host_tables *tables)
{
    local_system *s = &e->s;
    const dependency_totals *totals = &tables->dependencies.totals;
    const bool has_triangles = has_terms(s, TERM_TRIANGLE_SIDE, TERM_SITE);
    const int rounds = int_min(2 * lincs_projection_rounds(&s->dynamics.lincs, has_triangles),
                               lincs_rounds(&s->dynamics.lincs, has_triangles));
    s->remote.chain_passes = int_min(rounds, totals->longest_crossing);
    s->remote.has_whole_chains = totals->longest_crossing <= rounds;
    s->remote.site_passes = totals->sites_cross ? local_site_levels(s) : 0;
    s->coupled.longest_chain = totals->longest_chain;
    s->coupled.most_ends = totals->most_ends;
    e->coupled_count = totals->coupled_atoms;
    e->wanted_count = totals->wanted_atoms;
    e->constraint_count = tables_count_terms(tables, TERM_CONSTRAINT, TERM_SITE);
    e->site_term_count = tables_count_terms(tables, TERM_SITE, TERM_TYPES);
}

/* Of either end state, or of a change between them. */
static float find_largest_charge(const host_tables *tables)
{
    float largest = 0;
    for (int kind = 0; kind < tables->kind_count; kind++) {
        const float *ends = tables->tables.kinds[kind].end_charges;
        largest = fmaxf(fmaxf(largest, fabsf(ends[END_B] - ends[END_A])),
                        fmaxf(fabsf(ends[END_A]), fabsf(ends[END_B])));
    }
    return largest;
}

/* The finest with which the floats of the grid add exactly. A point gets about the charge of one
 * cell of the grid, so it has room for a cell that is packed with the largest charge, and one more.
 * A prolate grid keeps its spacing as it grows, so a restart finds the same for any size of it. */
static float choose_charge_quantum(const md_system *sys, float largest)
{
    const run_settings *s = &sys->settings;
    const double points = (double)s->grid[0] * s->grid[1] * s->grid[2];
    const double cell =
        settings_use_prolate(s) ? pow(s->prolate.spacing, 3) : box_volume(&sys->box) / points;
    return exact_quantum_for(largest * (float)(1 + densest_matter * cell));
}

/* All that depends on the split of the Coulomb sum, but for the grid. */
static void describe_split(engine *e, const md_system *sys)
{
    local_system *s = &e->s;
    s->model = pair_model_of(&sys->settings);
    s->uniform = uniform_terms_of(sys, &s->model, END_A);
    if (settings_have_free_energy(&sys->settings)) {
        e->uniform_b = uniform_terms_of(sys, &s->model, END_B);
    }
    s->mesh.quantum =
        e->sums_exactly && s->model.ewald ? choose_charge_quantum(sys, e->largest_charge) : 0;
}

void constants_follow_split(engine *e, const md_system *sys)
{
    if (e->ranks->rank == 0) {
        describe_split(e, sys);
    }
    ranks_broadcast(e->ranks, &e->s.model, sizeof e->s.model);
    ranks_broadcast(e->ranks, &e->s.uniform, sizeof e->s.uniform);
    ranks_broadcast(e->ranks, &e->uniform_b, sizeof e->uniform_b);
    ranks_broadcast(e->ranks, &e->s.mesh.quantum, sizeof e->s.mesh.quantum);
}

void constants_set(engine *e, const md_system *sys, const host_tables *tables)
{
    local_system *s = &e->s;
    constants_describe(s, sys, tables);
    e->largest_charge = find_largest_charge(tables);
    describe_split(e, sys);
    s->always_balances = e->plan->balance == BALANCE_YES;
    s->group_radius = (float)e->plan->group_radius;
    s->sums = e->sums_exactly ? (sum_table){.copies = EXACT_SUM_COPIES, .bins = EXACT_SUM_BINS}
                              : (sum_table){.copies = e->device->sum_copies, .bins = 1};
    e->atom_count = sys->top.atom_count;
    s->perturbed.atoms = (int)topology_sum(&sys->top).perturbed_atoms;
    e->group_count = tables->group_total;
    e->term_count = tables_count_terms(tables, 0, TERM_CONSTRAINT);
    describe_remote_atoms(e, tables);
    s->sample_stride = int_ceil_div(e->atom_count, MOST_SAMPLED_ATOMS);
    s->sample_count = int_ceil_div(e->atom_count, s->sample_stride);
    constants_follow_plan(e);
}
