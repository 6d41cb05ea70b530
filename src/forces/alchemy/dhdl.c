#include "forces/alchemy/dhdl.h"

#include "forces/alchemy/states.h"

bool dhdl_is_wanted(const run_settings *settings)
{
    return settings_have_free_energy(settings) && settings->free_energy.dhdl.interval > 0 &&
           !settings_minimise(settings);
}

/* So that no file gets rows of two kinds. */
static void fix_columns(const setup *at, const dhdl_layout *layout)
{
    const free_energy_settings *fep = &layout->settings->free_energy;
    enum { NUMBERS = 1 + LAMBDA_COMPONENTS };
    double(*columns)[NUMBERS] = memory_alloc((size_t)layout->count, sizeof *columns);
    for (int k = 0; k < layout->count; k++) {
        const dhdl_series *series = &layout->series[k];
        columns[k][0] = series->kind;
        for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
            columns[k][1 + c] = series->kind == SERIES_FOREIGN ? fep->lambdas[c][series->index]
                                                               : c == series->index;
        }
    }
    setup_file_layout(at, "columns of free energy", columns[0], layout->count * NUMBERS);
    memory_free(columns);
}

dhdl_layout dhdl_lay_out(const setup *at, int first_sum, int first_foreign)
{
    const run_settings *s = &at->sys->settings;
    const free_energy_settings *fep = &s->free_energy;
    const state_range states = foreign_states(fep);
    dhdl_layout layout = {
        s, at->options->rerun != NULL, 0,
        ARENA_NEW(&at->e->declared.pool, dhdl_series, LAMBDA_COMPONENTS + states.count + 3)};
    if (settings_move_lambda_state(s) && fep->dhdl.has_own_file) {
        layout.series[layout.count++] =
            (dhdl_series){SERIES_STATE, .sum = first_sum + ALCHEMY_STATE};
    }
    /* With init-lambda, GROMACS keeps to the columns that it had before there were states. */
    const bool has_states = fep->initial_lambda < 0;
    if (fep->dhdl.printed_energy != DHDL_ENERGY_NONE && (has_states || fep->dhdl.has_own_file)) {
        layout.series[layout.count++] = (dhdl_series){.kind = SERIES_ENERGY};
    }
    for (int c = 0; c < LAMBDA_COMPONENTS && fep->dhdl.has_derivatives; c++) {
        if (fep->dhdl.is_separate[c]) {
            layout.series[layout.count++] =
                (dhdl_series){SERIES_SLOPE, c, first_sum + ALCHEMY_SHOWN + c};
        }
    }
    for (int k = states.first; k < states.first + states.count; k++) {
        layout.series[layout.count++] =
            (dhdl_series){SERIES_FOREIGN, k, first_sum + ALCHEMY_FOREIGN + k - first_foreign};
    }
    if (has_states && settings_have_barostat(s) &&
        !(matrix_shears(&s->pressure) && fep->dhdl.has_own_file)) {
        layout.series[layout.count++] = (dhdl_series){.kind = SERIES_PV};
    }
    fix_columns(at, &layout);
    return layout;
}

/* A rerun has no kinetic energy. */
static bool prints_potential(const dhdl_layout *layout)
{
    return layout->is_rerun ||
           layout->settings->free_energy.dhdl.printed_energy == DHDL_ENERGY_POTENTIAL;
}

double dhdl_value(const dhdl_layout *layout, int series, const energy_record *record)
{
    const run_settings *s = layout->settings;
    const double *kinetic = record->sums + SUM_KINETIC;
    switch (layout->series[series].kind) {
    case SERIES_ENERGY:
        return record->potential +
               (prints_potential(layout) ? 0 : kinetic[XX] + kinetic[YY] + kinetic[ZZ]);
    case SERIES_PV:
        return matrix_shears(&s->pressure)
                   ? 0
                   : energy_record_pv(record, matrix_trace(&s->pressure) / 3);
    default:
        return record->sums[layout->series[series].sum];
    }
}

static const char *const component_names[LAMBDA_COMPONENTS] = {
    "fep-lambda",    "mass-lambda",      "coul-lambda",       "vdw-lambda",
    "bonded-lambda", "restraint-lambda", "temperature-lambda"};

static int count_separate(const free_energy_settings *fep)
{
    int count = 0;
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        count += fep->dhdl.is_separate[c];
    }
    return count;
}

enum { NAMES = -2, INITIAL_VALUES = -1 };

static double initial_value(const free_energy_settings *fep, int component)
{
    return fep->initial_lambda >= 0 ? fep->initial_lambda
                                    : fep->lambdas[component][fep->initial_state];
}

/* Of the separate components: their values in a state, or one of the two above. */
static const char *vector_text(const free_energy_settings *fep, int state, arena *pool)
{
    const char *text = "";
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        if (fep->dhdl.is_separate[c]) {
            const char *item = state == NAMES
                                   ? component_names[c]
                                   : arena_printf(pool, "%.4f",
                                                  state == INITIAL_VALUES ? initial_value(fep, c)
                                                                          : fep->lambdas[c][state]);
            text = arena_printf(pool, "%s%s%s", text, *text ? ", " : "", item);
        }
    }
    return count_separate(fep) > 1 ? arena_printf(pool, "(%s)", text) : text;
}

static bool has_one_lambda(const free_energy_settings *fep)
{
    return fep->initial_lambda >= 0 && count_separate(fep) == 1;
}

static const char *subtitle(const run_settings *s, xvg_style style, arena *pool)
{
    const free_energy_settings *fep = &s->free_energy;
    const char *text = s->constant_temperature < 0
                           ? ""
                           : arena_printf(pool, "T = %g (K) ", s->constant_temperature);
    if (fep->method == FREE_ENERGY_SLOW_GROWTH || settings_move_lambda_state(s)) {
        return text;
    }
    return has_one_lambda(fep)
               ? arena_printf(pool, "%s%s = %.4f", text, xvg_lambda(style), fep->initial_lambda)
               : arena_printf(pool, "%s%s state %d: %s = %s", text, xvg_lambda(style),
                              fep->initial_state, vector_text(fep, NAMES, pool),
                              vector_text(fep, INITIAL_VALUES, pool));
}

static const char *legend(const dhdl_layout *layout, dhdl_series series, xvg_style style,
                          arena *pool)
{
    const free_energy_settings *fep = &layout->settings->free_energy;
    const char *lambda = xvg_lambda(style);
    switch (series.kind) {
    case SERIES_ENERGY:
        return prints_potential(layout) ? "Potential Energy (kJ/mol)" : "Total Energy (kJ/mol)";
    case SERIES_STATE:
        return "Thermodynamic state";
    case SERIES_PV:
        return "pV (kJ/mol)";
    case SERIES_SLOPE:
        return arena_printf(pool, "dH/d%s %s%s %.4f", lambda,
                            has_one_lambda(fep) ? lambda : component_names[series.index],
                            has_one_lambda(fep) ? "" : " =", initial_value(fep, series.index));
    default:
        return arena_printf(pool, "%sH %s %s%s", xvg_delta(style), lambda,
                            has_one_lambda(fep) ? "" : "to ", vector_text(fep, series.index, pool));
    }
}

/* gmx bar, alchemlyb and pmx read the states from these words. */
void dhdl_write_header(const dhdl_layout *layout, FILE *out, xvg_style style)
{
    const free_energy_settings *fep = &layout->settings->free_energy;
    arena pool = {0};
    const char *title = arena_printf(&pool, "dH/d%s", xvg_lambda(style));
    if (fep->state_count > 0) {
        title = arena_printf(&pool, "%s and %sH", title, xvg_delta(style));
    }
    xvg_write_header(out, style, title,
                     arena_printf(&pool, "%s (kJ/mol [%s]\\S-1\\N)", title, xvg_lambda(style)));
    xvg_write_subtitle(out, style, subtitle(layout->settings, style, &pool));
    for (int k = 0; k < layout->count && fep->state_count > 0; k++) {
        xvg_write_legend(out, style, k, legend(layout, layout->series[k], style, &pool));
    }
    arena_free(&pool);
}

void dhdl_write_row(const dhdl_layout *layout, FILE *out, const step_output *step)
{
    if (step->record && dhdl_is_due(layout, step->step)) {
        fprintf(out, "%.4f", step->time);
        for (int k = 0; k < layout->count; k++) {
            fprintf(out, layout->series[k].kind == SERIES_STATE ? " %4.0f" : " %#.8g",
                    dhdl_value(layout, k, step->record));
        }
        fputc('\n', out);
    }
}
