#include "run/energies.h"

#include "stages/tables.h"

#include <float.h>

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

static double put_potentials(energy_table *table, const energy_record *r)
{
    const md_system *sys = table->sys;
    for (int type = 0; type < TERM_TYPES; type++) {
        if (topology_count(&sys->top, term_function(type)) > 0) {
            put(table, term_energy_name(type), energy_unit, r->energy[type]);
        }
    }
    if (topology_count(&sys->top, FUNCTION_PAIR_14) > 0) {
        put(table, "Coulomb-14", energy_unit, r->energy[ENERGY_COULOMB_14]);
    }
    put(table, "LJ (SR)", energy_unit, r->energy[ENERGY_LJ]);
    if (sys->settings.choices[CHOICE_TAIL] != TAIL_NONE) {
        put(table, "Disper. corr.", energy_unit, r->tail_energy);
    }
    put(table, "Coulomb (SR)", energy_unit, r->energy[ENERGY_COULOMB]);
    if (settings_use_pme(&sys->settings)) {
        put(table, "Coul. recip.", energy_unit, r->energy[ENERGY_MESH]);
    }
    double potential = 0;
    for (int i = 0; i < table->count; i++) {
        potential += table->terms[i].value;
    }
    put(table, "Potential", energy_unit, potential);
    return potential;
}

/* Returns the total energy. */
static double put_totals(energy_table *table, const energy_record *r, double potential)
{
    const run_settings *s = &table->sys->settings;
    double kinetic = 0;
    double freedom = 0;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        kinetic += r->group_kinetic[g];
        freedom += s->thermostat_groups[g].degrees_of_freedom;
    }
    put(table, "Kinetic En.", energy_unit, kinetic);
    put(table, "Total Energy", energy_unit, potential + kinetic);
    if (settings_have_thermostat(s) || settings_have_barostat(s)) {
        put(table, "Conserved En.", energy_unit, potential + kinetic + r->coupling_work);
    }
    table->conserved = table->count - 1;
    table->temperature = table->count;
    put(table, "Temperature", "K", temperature_of(kinetic, freedom));
    if (s->choices[CHOICE_TAIL] != TAIL_NONE) {
        put(table, "Pres. DC", "bar", r->tail_pressure);
    }
    put(table, "Pressure", "bar", (r->pressure[XX] + r->pressure[YY] + r->pressure[ZZ]) / 3);
    const double constraints = (double)topology_count(&table->sys->top, FUNCTION_CONSTRAINT);
    if (constraints > 0) {
        put(table, "Constr. rmsd", "", sqrt(r->constraint_error2 / constraints));
    }
    return potential + kinetic;
}

static void put_box(energy_table *table, const energy_record *r, double total)
{
    const double volume = box_volume(&r->box);
    const double pv = table->sys->settings.pressure * volume / BAR_PER_UNIT;
    put(table, "Box-X", "nm", r->box.a.x);
    put(table, "Box-Y", "nm", r->box.b.y);
    put(table, "Box-Z", "nm", r->box.c.z);
    put(table, "Volume", "nm^3", volume);
    put(table, "Density", "kg/m^3", table->mass / volume * KG_M3_PER_UNIT);
    put(table, "pV", energy_unit, pv);
    put(table, "Enthalpy", energy_unit, total + pv);
}

static void put_tensor(energy_table *table, const char *prefix, const char *unit,
                       const double *tensor)
{
    static const char *const names[] = {"XX", "XY", "XZ", "YX", "YY", "YZ", "ZX", "ZY", "ZZ"};
    static const int stored[] = {XX, XY, XZ, XY, YY, YZ, XZ, YZ, ZZ};
    for (int k = 0; k < LENGTH(names); k++) {
        put_named(table, prefix, names[k], unit, tensor[stored[k]]);
    }
}

static void put_groups(energy_table *table, const energy_record *r)
{
    const run_settings *s = &table->sys->settings;
    const char *const *names = table->sys->top.groupings[GROUPING_TEMPERATURE].names;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        put_named(table, "T-", names[g], "K",
                  temperature_of(r->group_kinetic[g], s->thermostat_groups[g].degrees_of_freedom));
    }
    for (int g = 0; g < s->thermostat_group_count && settings_have_thermostat(s); g++) {
        put_named(table, "Lamb-", names[g], "", r->group_scale[g]);
    }
}

bool energies_take(energy_table *table, const energy_record *r)
{
    table->count = 0;
    const double total = put_totals(table, r, put_potentials(table, r));
    table->box = table->count;
    if (settings_have_barostat(&table->sys->settings)) {
        put_box(table, r, total);
    }
    table->virial = table->count;
    put_tensor(table, "Vir-", energy_unit, r->virial);
    table->pressure = table->count;
    put_tensor(table, "Pres-", "bar", r->pressure);
    put(table, "#Surf*SurfTen", "bar nm",
        (r->pressure[ZZ] - (r->pressure[XX] + r->pressure[YY]) / 2) * r->box.c.z);
    table->group_temperatures = table->count;
    put_groups(table, r);
    bool finite = true;
    for (int i = 0; i < table->count; i++) {
        finite &= fabs(table->terms[i].value) < FLT_MAX;
    }
    return finite;
}

void energies_start(energy_table *table, const md_system *sys, int64_t first_step, arena *pool)
{
    *table = (energy_table){.sys = sys,
                            .pool = pool,
                            .mass = topology_sum(&sys->top).mass,
                            .frame_start = first_step,
                            .run_start = first_step};
    energies_take(table, &(energy_record){.box = sys->box});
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
