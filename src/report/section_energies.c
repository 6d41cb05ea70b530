#include "report/chart.h"
#include "report/sections.h"

static const struct plot {
    curve_kind kind;
    const char *id, *title, *unit;
} plots[] = {
    {CURVE_POTENTIAL, "potential", "Potential energy", "kJ/mol"},
    {CURVE_TOTAL, "total", "Total energy", "kJ/mol"},
    {CURVE_CONSERVED, "conserved", "Conserved energy", "kJ/mol"},
    {CURVE_KINETIC, "kinetic", "Kinetic energy", "kJ/mol"},
    {CURVE_TEMPERATURE, "temperature", "Temperature", "K"},
    {CURVE_PRESSURE, "pressure", "Pressure", "bar"},
    {CURVE_DENSITY, "density", "Density", "kg/m³"},
};

/* Density takes the place of the kinetic energy, which has the shape of the temperature. */
static bool is_shown(const page_content *run, curve_kind kind)
{
    const curve *of = run->energies.of;
    return of[kind].shape.values > 0 &&
           !(kind == CURVE_KINETIC && of[CURVE_DENSITY].shape.values > 0);
}

static void describe(char *text, size_t size, const page_content *run, curve_kind kind)
{
    const curve *c = &run->energies.of[kind];
    const series_bin whole = series_whole(&c->shape);
    if (c->shape.non_finite > 0) {
        snprintf(text, size, "%s of %s values are not finite",
                 html_fixed((double)c->shape.non_finite, 0).text,
                 html_fixed((double)c->shape.values, 0).text);
    } else if (log_summary_minimises(&run->log)) {
        snprintf(text, size, "last %s", html_significant(c->last, 5).text);
    } else if (c == run_conserved_curve(run) && c->shape.values > 1) {
        snprintf(text, size, "slope %s kJ/mol/ps", html_significant(curve_slope(c), 2).text);
    } else {
        const int digits = kind < CURVE_TEMPERATURE ? 5 : 4;
        snprintf(text, size, "mean %s; frames %s to %s", html_significant(c->mean, digits).text,
                 html_significant(whole.low, digits).text,
                 html_significant(whole.high, digits).text);
    }
}

static void write_plot(FILE *out, const page_content *run, const struct plot *plot)
{
    const curves *all = &run->energies;
    char remark[256];
    describe(remark, sizeof remark, run, plot->kind);
    chart c = {.id = plot->id,
               .title = plot->title,
               .unit = plot->unit,
               .remark = remark,
               .data = &all->of[plot->kind].shape,
               .x_title = "Time",
               .x_unit = html_simulated_unit(all->last.time - all->first.time),
               .begin = all->is_unordered ? 0 : all->first.time,
               .end = all->is_unordered ? (double)all->frames - 1 : all->last.time};
    /* A minimiser writes its step as the time. */
    if (all->is_unordered || log_summary_minimises(&run->log)) {
        c.x_title = all->is_unordered ? "Frame" : "Step";
        c.x_unit = (html_unit){"", 1};
    }
    const chart_axes axes = chart_open(out, &c);
    chart_close(out, &c, &axes);
}

void section_energies(FILE *out, const page_content *run)
{
    int merges = 0;
    if (run->energies.frames == 0) {
        return;
    }
    fprintf(out, "<h2>%s</h2>\n<div class=\"charts\">\n",
            run_has_dynamics(run) ? "Energies, temperature and pressure" : "Energies");
    for (int i = 0; i < LENGTH(plots); i++) {
        if (is_shown(run, plots[i].kind)) {
            write_plot(out, run, &plots[i]);
            merges = int_max(merges, run->energies.of[plots[i].kind].shape.merges);
        }
    }
    fputs("</div>\n", out);
    if (merges > 0) {
        fprintf(out,
                "<p class=\"aside\">Of %s frames, a line follows the mean of every %s, and its "
                "band their extremes.</p>\n",
                html_fixed((double)run->energies.frames, 0).text,
                html_fixed(ldexp(1, merges), 0).text);
    }
}
