#include "output/log.h"

#include "base/clock.h"
#include "model/lambda.h"

#include <inttypes.h>
#include <string.h>

enum { TERMS_PER_ROW = 5, TEMPERATURES_PER_ROW = 4 };

static void describe_topology(FILE *out, const topology *top)
{
    const topology_totals totals = topology_sum(top);
    fprintf(out, "Atoms:          %d, with a net charge of %.3f e\n", top->atom_count,
            fabs(totals.charge) < 5e-4 ? 0 : totals.charge);
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        fprintf(out, "%-16s%d x %s (%d atom%s)\n", type == top->types ? "Molecules:" : "",
                type->copies, type->name, type->atom_count, type->atom_count == 1 ? "" : "s");
    }
    const char *label = "Interactions:";
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const int64_t count = topology_count(top, function);
        if (count > 0) {
            fprintf(out, "%-16s%" PRId64 " %s\n", label, count, function_describe(function)->name);
            label = "";
        }
    }
}

static void describe_coupling(FILE *out, const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const grouping *groups = &sys->top.groupings[GROUPING_TEMPERATURE];
    fprintf(out, "Thermostat:     %s\n", choice_value(s, CHOICE_THERMOSTAT));
    for (int g = 0; g < int_min(s->thermostat_group_count, groups->count); g++) {
        if (settings_have_thermostat(s)) {
            fprintf(out, "%16s%s at %g K, tau %g ps, every %d steps\n", "", groups->names[g],
                    s->thermostat_groups[g].temperature, s->thermostat_groups[g].tau,
                    s->every.thermostat);
        }
    }
    fprintf(out, "Barostat:       %s\n", choice_value(s, CHOICE_BAROSTAT));
    if (settings_have_barostat(s)) {
        fprintf(out, "%16s%s at %g bar, tau %g ps, every %d steps\n", "",
                choice_value(s, CHOICE_PRESSURE_SHAPE), s->pressure.m[0][0], s->tau_p,
                s->every.barostat);
    }
}

static void describe_free_energy(FILE *out, const md_system *sys)
{
    const run_settings *s = &sys->settings;
    if (settings_have_free_energy(s) && s->complete) {
        fprintf(out, "Free energy:    %" PRId64 " perturbed atoms; lambda",
                topology_sum(&sys->top).perturbed_atoms);
        for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
            if (s->free_energy.dhdl.is_separate[c]) {
                fprintf(out, " %.4g", settings_lambda(s, c, s->first_step));
            }
        }
        if (s->free_energy.lambda_per_step != 0) {
            fprintf(out, ", moving by %g a step", s->free_energy.lambda_per_step);
        }
        fputc('\n', out);
    }
}

static void describe_settings(FILE *out, const run_settings *s)
{
    fprintf(out, "Integrator:     %s, %" PRId64 " steps", choice_value(s, CHOICE_INTEGRATOR),
            s->steps);
    if (!settings_minimise(s)) {
        fprintf(out, " of %g ps from step %" PRId64, s->dt, s->first_step);
    }
    fputc('\n', out);
    fprintf(out, "Coulomb:        %s, cut off at %g nm", choice_value(s, CHOICE_COULOMB),
            s->rcoulomb);
    if (settings_use_pme(s)) {
        fprintf(out, ", grid %d x %d x %d, order %d", s->grid[0], s->grid[1], s->grid[2],
                s->pme_order);
    }
    fprintf(out, "\nVan der Waals:  %s at %g nm, modifier %s, DispCorr %s\n",
            choice_value(s, CHOICE_VDW), s->rvdw, choice_value(s, CHOICE_VDW_MODIFIER),
            choice_value(s, CHOICE_DISPERSION));
    if (s->complete) { /* the newest files have these last */
        fprintf(out, "Output every:   x %d, v %d, f %d, compressed %d, energies %d, log %d steps\n",
                s->every.positions, s->every.velocities, s->every.forces, s->every.compressed,
                s->every.energy_file, s->every.log);
    }
}

void log_describe_system(FILE *out, const md_system *sys)
{
    const periodic_box *box = &sys->box;
    fprintf(out, "System:         %s\n", sys->top.title);
    fprintf(out, "Written by:     GROMACS %s, file version %d, %s precision\n", sys->written_by,
            sys->file_version, sys->double_precision ? "double" : "single");
    describe_topology(out, &sys->top);
    fprintf(out, "Box:            %.4g x %.4g x %.4g nm, %s\n", box->a.x, box->b.y, box->c.z,
            box->b.x != 0 || box->c.x != 0 || box->c.y != 0 ? "triclinic" : "rectangular");
    describe_settings(out, &sys->settings);
    describe_coupling(out, sys);
    describe_free_energy(out, sys);
}

void log_milestone(FILE *out, const char *event)
{
    const date_text now = clock_date();
    fprintf(out, "%s mdrun on rank 0 %s\n\n", event, now.text);
}

static double value_of(const energy_table *table, int term, bool average)
{
    return average ? table->run_sums[term] / (double)table->run_samples : table->terms[term].value;
}

/* Rows of names above rows of values. */
static void print_terms(FILE *out, const energy_table *table, int begin, int end, int per_row,
                        bool average)
{
    for (int first = begin; first < end; first += per_row) {
        for (int i = first; i < int_min(first + per_row, end); i++) {
            const bool is_pressure = strncmp(table->terms[i].name, "Pres", 4) == 0;
            fprintf(out, "%*s%s", is_pressure ? 9 : 15, table->terms[i].name,
                    is_pressure ? " (bar)" : "");
        }
        fputc('\n', out);
        for (int i = first; i < int_min(first + per_row, end); i++) {
            fprintf(out, "   %12.5e", value_of(table, i, average));
        }
        fputc('\n', out);
    }
    fputc('\n', out);
}

void log_energies(FILE *out, const energy_table *table, int64_t step, double time)
{
    fprintf(out, "%15s%15s\n%15" PRId64 "%15.5f\n\n   Energies (kJ/mol)\n", "Step", "Time", step,
            time);
    print_terms(out, table, 0, table->box, TERMS_PER_ROW, false);
}

static void print_mean_tensor(FILE *out, const energy_table *table, const char *title, int first)
{
    fprintf(out, "   %s\n", title);
    for (int k = 0; k < 9; k++) {
        fprintf(out, "   %12.5e%s", value_of(table, first + k, true), k % 3 == 2 ? "\n" : "");
    }
    fputc('\n', out);
}

/* A row for each pair of groups, and a column for each kind of energy. A term's name is its
 * column's, a colon, and its row's. */
static void print_mean_group_energies(FILE *out, const energy_table *table)
{
    const edr_term *terms = table->terms;
    const int kinds = table->group_energy_kinds;
    fprintf(out, "  Epot (kJ/mol)   ");
    for (int i = table->group_pairs; i < table->group_pairs + kinds; i++) {
        fprintf(out, "%12.*s   ", (int)strcspn(terms[i].name, ":"), terms[i].name);
    }
    for (int row = table->group_pairs; row < table->group_temperatures; row += kinds) {
        fprintf(out, "\n%15s", terms[row].name + strcspn(terms[row].name, ":") + 1);
        for (int i = row; i < row + kinds; i++) {
            fprintf(out, "   %12.5e", value_of(table, i, true));
        }
    }
    fputs("\n\n", out);
}

void log_averages(FILE *out, const energy_table *table, const drift_record *drift, int64_t end)
{
    const double time = drift->last_time - drift->first_time;
    if (time > 0) {
        fprintf(out, "Energy conservation from %g to %g ps\n", drift->first_time, drift->last_time);
        fprintf(out, "  Conserved energy drift: %.2e kJ/mol/ps per atom\n\n",
                (drift->last_value - drift->first_value) / time / table->sys->top.atom_count);
    }
    if (table->run_samples == 0) {
        return;
    }
    fprintf(out, "\t<====  A V E R A G E S  ====>\n\n");
    fprintf(out, "\tStatistics over %" PRId64 " steps using %" PRId64 " frames\n\n",
            end - table->run_start, table->run_samples);
    fprintf(out, "   Energies (kJ/mol)\n");
    print_terms(out, table, 0, table->box, TERMS_PER_ROW, true);
    if (table->virial > table->box) {
        const int edges = settings_box_elements(&table->sys->settings);
        print_terms(out, table, table->box, table->box + edges, TERMS_PER_ROW, true);
    }
    print_mean_tensor(out, table, "Total Virial (kJ/mol)", table->virial);
    print_mean_tensor(out, table, "Pressure (bar)", table->pressure);
    if (table->sys->top.groupings[GROUPING_ENERGY].count > 1) {
        print_mean_group_energies(out, table);
    }
    const int groups = table->sys->settings.thermostat_group_count;
    if (groups > 1) {
        print_terms(out, table, table->group_temperatures, table->group_temperatures + groups,
                    TEMPERATURES_PER_ROW, true);
    }
}
