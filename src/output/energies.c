#include "output/energies.h"

#include "physics/term_parameters.h"
#include "physics/thermostats.h"

#include <float.h>

enum { MOST_COMMON_TERMS = ENERGY_COUNT + 64 }; /* those of no group */

static const char *const energy_unit = "kJ/mol";

/* Every record walks the same list, so the first to reach a place names it. */
static void put_named(energy_table *table, const char *prefix, const char *name, const char *unit,
                      double value)
{
    edr_term *term = &table->terms[table->count++];
    if (!term->name) {
        term->name = arena_printf(table->pool, "%s%s", prefix, name);
        term->unit = unit;
    }
    term->value = value;
}

static void put(energy_table *table, const char *name, const char *unit, double value)
{
    put_named(table, "", name, unit, value);
}

static void put_declared(energy_table *table, const energy_record *r, energy_role role)
{
    const declarations *all = &table->e->declared;
    for (int i = 0; i < all->energy_count; i++) {
        const declared_energy *term = &all->energies[i];
        if (term->role == role) {
            put(table, term->name, term->unit, r->sums[term->sum]);
        }
    }
}

static double sum_reservoirs(const energy_table *table, const energy_record *r)
{
    const declarations *all = &table->e->declared;
    double sum = 0;
    for (int i = 0; i < all->energy_count; i++) {
        sum += all->energies[i].role == ENERGY_IS_RESERVOIR ? r->sums[all->energies[i].sum] : 0;
    }
    return sum;
}

/* The mean of the two half steps. */
static double group_kinetic(const energy_record *r, int group)
{
    const double *halves = &r->sums[SUM_GROUP_KINETIC + 2 * group];
    return (halves[0] + halves[1]) / 2;
}

static void put_terms(energy_table *table, const energy_record *r, int first, int end)
{
    for (int type = first; type < end; type++) {
        if (term_is_in(&table->sys->top, type)) {
            put(table, term_energy_name(type), energy_unit, r->sums[type]);
        }
    }
}

static void put_potentials(energy_table *table, const energy_record *r)
{
    const md_system *sys = table->sys;
    put_terms(table, r, 0, TERM_HARMONIC);
    if (topology_count(&sys->top, FUNCTION_CONNECTION) > 0) {
        put(table, "Connect Bonds", energy_unit, 0);
    }
    put_terms(table, r, TERM_HARMONIC, TERM_PAIR_14 + 1);
    if (term_is_in(&sys->top, TERM_PAIR_14)) {
        put(table, "Coulomb-14", energy_unit, r->sums[ENERGY_COULOMB_14]);
    }
    put(table, "LJ (SR)", energy_unit, r->sums[ENERGY_LJ]);
    if (sys->settings.choices[CHOICE_DISPERSION] != DISPERSION_NONE) {
        put(table, "Disper. corr.", energy_unit, r->dispersion_energy);
    }
    put(table, "Coulomb (SR)", energy_unit, r->sums[ENERGY_COULOMB]);
    if (settings_use_pme(&sys->settings)) {
        put(table, "Coul. recip.", energy_unit, r->sums[ENERGY_MESH]);
    }
    put_terms(table, r, TERM_PAIR_14 + 1, TERM_FORCE_TYPES);
    put_declared(table, r, ENERGY_IS_POTENTIAL);
    table->potential = table->count;
    put(table, "Potential", energy_unit, r->potential);
}

static bool has_conserved_energy(const run_settings *s)
{
    return (settings_have_thermostat(s) || settings_have_barostat(s)) &&
           !settings_have_friction(s) &&
           !(settings_use_parrinello_rahman(s) && matrix_shears(&s->pressure));
}

/* Returns the total energy. */
static double put_totals(energy_table *table, const energy_record *r)
{
    const run_settings *s = &table->sys->settings;
    double kinetic = 0;
    double freedom = 0;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        kinetic += group_kinetic(r, g);
        freedom += s->thermostat_groups[g].degrees_of_freedom;
    }
    const double total = r->potential + kinetic;
    put(table, "Kinetic En.", energy_unit, kinetic);
    put(table, "Total Energy", energy_unit, total);
    if (has_conserved_energy(s)) {
        put(table, "Conserved En.", energy_unit, total + sum_reservoirs(table, r));
    }
    const bool is_coupled =
        settings_have_thermostat(s) || settings_have_barostat(s) || settings_have_friction(s);
    table->conserved = has_conserved_energy(s) || !is_coupled ? table->count - 1 : -1;
    table->temperature = table->count;
    put(table, "Temperature", "K", temperature_of(kinetic, freedom));
    return total;
}

static void put_pressure(energy_table *table, const energy_record *r)
{
    if (table->sys->settings.choices[CHOICE_DISPERSION] != DISPERSION_NONE) {
        put(table, "Pres. DC", "bar", r->dispersion_pressure);
    }
    put(table, "Pressure", "bar",
        (r->stress.pressure[XX] + r->stress.pressure[YY] + r->stress.pressure[ZZ]) / 3);
    put_declared(table, r, ENERGY_IS_DERIVATIVE);
    const double constraints = (double)topology_count_constraints(&table->sys->top);
    if (constraints > 0) {
        put(table, "Constr. rmsd", "", sqrt(r->sums[SUM_CONSTRAINT_ERROR] / constraints));
    }
}

static void put_box(energy_table *table, const energy_record *r, double total)
{
    const run_settings *s = &table->sys->settings;
    const double volume = box_volume(&r->box);
    if (matrix_shears(&s->compressibility)) {
        const matrix box = matrix_of_box(&r->box);
        for (int k = 0; k < settings_box_elements(s); k++) {
            const box_element element = box_element_at(k);
            put_named(table, "Box-", element.name, "nm", box.m[element.row][element.column]);
        }
    } else {
        put(table, "Box-X", "nm", r->box.a.x);
        put(table, "Box-Y", "nm", r->box.b.y);
        put(table, "Box-Z", "nm", r->box.c.z);
    }
    put(table, "Volume", "nm^3", volume);
    put(table, "Density", "kg/m^3", (table->mass + r->sums[SUM_MASS]) / volume * KG_M3_PER_UNIT);
    if (!table->is_rerun && !matrix_shears(&s->pressure)) {
        const double pv = energy_record_pv(r, matrix_trace(&s->pressure) / 3);
        put(table, "pV", energy_unit, pv);
        put(table, "Enthalpy", energy_unit, total + pv);
    }
}

static void put_tensor(energy_table *table, const char *prefix, const char *unit,
                       const double *tensor, const double *skew, double per_skew)
{
    static const char *const names[] = {"XX", "XY", "XZ", "YX", "YY", "YZ", "ZX", "ZY", "ZZ"};
    static const int stored[] = {XX, XY, XZ, XY, YY, YZ, XZ, YZ, ZZ};
    for (int k = 0; k < LENGTH(names); k++) {
        const bool is_lower = k / 3 > k % 3;
        put_named(table, prefix, names[k], unit,
                  tensor[stored[k]] + (is_lower ? per_skew * skew[stored[k] - XY] : 0));
    }
}

static void put_stress(energy_table *table, const energy_record *r)
{
    const double *skew = &r->sums[SUM_VIRIAL_SKEW];
    table->virial = table->count;
    put_tensor(table, "Vir-", energy_unit, r->stress.virial, skew, 1);
    table->pressure = table->count;
    put_tensor(table, "Pres-", "bar", r->stress.pressure, skew,
               pressure_from(0, 1, box_volume(&r->box)));
    put(table, "#Surf*SurfTen", "bar nm",
        (r->stress.pressure[ZZ] - (r->stress.pressure[XX] + r->stress.pressure[YY]) / 2) *
            r->box.c.z);
    put_declared(table, r, ENERGY_FOLLOWS_PRESSURE);
}

static void put_energy_groups(energy_table *table, const energy_record *r)
{
    static const char *const prefixes[GROUP_ENERGIES] = {
        "Coul-SR:", "LJ-SR:", "Coul-14:", "LJ-14:"};
    const grouping *groups = &table->sys->top.groupings[GROUPING_ENERGY];
    const int kinds =
        term_is_in(&table->sys->top, TERM_PAIR_14) ? GROUP_ENERGIES : GROUP_COULOMB_14;
    table->group_pairs = table->count;
    table->group_energy_kinds = kinds;
    for (int a = 0, pair = 0; a < groups->count && groups->count > 1; a++) {
        for (int b = a; b < groups->count; b++, pair++) {
            const char *name =
                table->terms[table->count].name
                    ? NULL
                    : arena_printf(table->pool, "%s-%s", groups->names[a], groups->names[b]);
            for (int k = 0; k < kinds; k++) {
                put_named(table, prefixes[k], name, energy_unit,
                          r->sums[table->e->s.sum_group_energies + GROUP_ENERGIES * pair + k] +
                              (k == GROUP_COULOMB ? table->self_energies[pair] : 0));
            }
        }
    }
}

static void put_temperatures(energy_table *table, const energy_record *r)
{
    const run_settings *s = &table->sys->settings;
    const char *const *names = table->sys->top.groupings[GROUPING_TEMPERATURE].names;
    table->group_temperatures = table->count;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        put_named(table, "T-", names[g], "K",
                  temperature_of(group_kinetic(r, g), s->thermostat_groups[g].degrees_of_freedom));
    }
    put_declared(table, r, ENERGY_COMES_LAST);
}

bool energies_take(energy_table *table, const energy_record *r)
{
    const run_settings *s = &table->sys->settings;
    table->count = 0;
    put_potentials(table, r);
    const double total = table->is_rerun || settings_minimise(s) ? 0 : put_totals(table, r);
    if (table->is_rerun) {
        put_declared(table, r, ENERGY_IS_DERIVATIVE);
    } else {
        put_pressure(table, r);
    }
    table->box = table->count;
    if (settings_have_barostat(s)) {
        put_box(table, r, total);
    }
    if (!table->is_rerun) {
        put_stress(table, r);
    }
    put_energy_groups(table, r);
    if (!table->is_rerun) {
        put_temperatures(table, r);
    }
    bool finite = true;
    for (int i = 0; i < table->count; i++) {
        finite &= fabs(table->terms[i].value) < FLT_MAX;
    }
    return finite;
}

/* Each group has the share of its squared charges. */
static void share_self_energy(energy_table *table)
{
    const md_system *sys = table->sys;
    const grouping *groups = &sys->top.groupings[GROUPING_ENERGY];
    const pair_model model = pair_model_of(&sys->settings);
    const double squares = topology_sum(&sys->top).charge_squared;
    const double per_square =
        squares > 0 ? uniform_terms_of(sys, &model, END_A).self_energy / squares : 0;
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            const int group = grouping_of_atom(groups, m.first_atom + i);
            const double charge = m.type->atoms[i].is_perturbed ? 0 : m.type->atoms[i].charge;
            table->self_energies[group_pair(groups->count, group, group)] +=
                per_square * charge * charge;
        }
    }
}

void energies_start(energy_table *table, const md_system *sys, const engine *e, bool is_rerun,
                    int64_t first_step, arena *pool)
{
    const int of_groups = group_energy_count(sys->top.groupings[GROUPING_ENERGY].count);
    const int most = MOST_COMMON_TERMS + sys->settings.thermostat_group_count + of_groups +
                     e->declared.energy_count;
    *table = (energy_table){.sys = sys,
                            .e = e,
                            .pool = pool,
                            .is_rerun = is_rerun,
                            .mass = topology_sum(&sys->top).mass,
                            .self_energies = ARENA_NEW(pool, double, of_groups / GROUP_ENERGIES),
                            .terms = ARENA_NEW(pool, edr_term, most),
                            .frame_start = first_step,
                            .run_start = first_step,
                            .run_sums = ARENA_NEW(pool, double, most),
                            .waiting.series = e->declared.samples.series};
    if (of_groups > 0) {
        share_self_energy(table);
    }
    energies_take(
        table, &(energy_record){.box = sys->box, .sums = ARENA_NEW(pool, double, e->s.sum_count)});
}

void energies_sample(energy_table *table)
{
    const double n = table->frame_samples++;
    table->run_samples++;
    for (int i = 0; i < table->count; i++) {
        edr_term *term = &table->terms[i];
        /* Welford's update, on sums. */
        const double deviation = n > 0 ? term->value - term->sum / n : 0;
        term->squared_deviations =
            n > 0 ? term->squared_deviations + deviation * deviation * n / (n + 1) : 0;
        term->sum = (n > 0 ? term->sum : 0) + term->value;
        table->run_sums[i] += term->value;
    }
}

static edr_samples copy_samples(edr_samples samples, int more, arena *pool)
{
    samples.values = arena_extend(pool, samples.values, (size_t)samples.count, (size_t)more,
                                  (size_t)samples.series * sizeof *samples.values);
    return samples;
}

void energies_gather(energy_table *table, const energy_record *record, double time)
{
    const declared_samples *source = &table->e->declared.samples;
    edr_samples *waiting = &table->waiting;
    if (source->series == 0) {
        return;
    }
    if (waiting->count >= table->room) {
        table->room = 2 * waiting->count + 1;
        *waiting = copy_samples(*waiting, table->room - waiting->count, table->pool);
    }
    waiting->start_time = waiting->count == 0 ? time : waiting->start_time;
    waiting->count += source->take(
        source->self, record, waiting->values + (size_t)waiting->count * (size_t)source->series);
}

energy_history energies_save(const energy_table *table, int64_t step, arena *pool)
{
    const energy_history history = {
        .terms = table->count,
        .frame_steps = step - table->frame_start,
        .frame_samples = table->frame_samples,
        .run_steps = step - table->run_start,
        .run_samples = table->run_samples,
        .sums = ARENA_NEW(pool, double, table->count),
        .squared_deviations = ARENA_NEW(pool, double, table->count),
        .run_sums = ARENA_NEW(pool, double, table->count),
        .waiting = copy_samples(table->waiting, 0, pool),
    };
    for (int i = 0; i < table->count; i++) {
        history.sums[i] = table->terms[i].sum;
        history.squared_deviations[i] = table->terms[i].squared_deviations;
        history.run_sums[i] = table->run_sums[i];
    }
    return history;
}

void energies_restore(energy_table *table, const energy_history *history)
{
    const bool has_samples = history->frame_samples > 0 || history->run_samples > 0;
    if ((has_samples && history->terms != table->count) || history->frame_samples > INT32_MAX / 2) {
        return;
    }
    if (history->waiting.series == table->waiting.series) {
        table->waiting = copy_samples(history->waiting, 0, table->pool);
    }
    table->frame_start -= history->frame_steps;
    table->run_start -= history->run_steps;
    table->frame_samples = (int)history->frame_samples;
    table->run_samples = history->run_samples;
    for (int i = 0; i < table->count && has_samples; i++) {
        table->terms[i].sum = history->sums[i];
        table->terms[i].squared_deviations = history->squared_deviations[i];
        table->run_sums[i] = history->run_sums[i];
    }
}
