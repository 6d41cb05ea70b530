#include "report/sections.h"

#include <stdarg.h>

/* The last arguments say what the figure covers, or why it is missing. */
static PRINTF_LIKE(6, 7) void write_tile(FILE *out, const char *id, const char *name,
                                         html_figure figure, const char *unit, const char *format,
                                         ...)
{
    fprintf(out, "<div class=\"tile\" id=\"%s\"><span>%s</span><b>%s <small>%s</small></b><small>",
            id, name, figure.text, unit);
    va_list args;
    va_start(args, format);
    vfprintf(out, format, args);
    va_end(args);
    fputs("</small></div>\n", out);
}

static void write_missing(FILE *out, const char *id, const char *name, const char *why)
{
    write_tile(out, id, name, html_fixed(NAN, 0), "", "%s", why);
}

static void write_length(FILE *out, const page_content *run)
{
    const curves *all = &run->energies;
    const html_figure frames = html_fixed((double)all->frames, 0);
    const double steps = (double)all->last.step - (double)all->first.step;
    const double time = all->last.time - all->first.time;
    const html_unit unit = html_simulated_unit(time);
    if (log_summary_minimises(&run->log)) {
        write_tile(out, "length", "Last accepted step",
                   html_fixed(run->log.parts[run->log.part_count - 1].last_step, 0), "",
                   "counted from 0");
    } else if (run->log.is_rerun || all->is_unordered) {
        write_tile(out, "length", "Frames", frames, "", "in the energy file");
    } else if (all->frames == 0) {
        write_missing(out, "length", "Simulated time", "no frames");
    } else {
        write_tile(out, "length", "Simulated time", html_significant(time / unit.size, 3),
                   unit.name, "%s step%s", html_fixed(steps, 0).text, html_plural(steps));
    }
}

static void write_speed(FILE *out, const page_content *run)
{
    const usage *u = &run->used;
    int at = u->count - 1;
    while (at >= 0 && isnan(u->segments[at].ns_per_day)) {
        at--;
    }
    const double overall = ns_per_day_of(u->kept_steps, run->log.dt, u->seconds);
    if (u->is_elastic && isfinite(overall)) {
        write_tile(out, "speed", "Speed", html_significant(overall, 3), "ns/day",
                   "overall, resizes included");
    } else if (u->is_elastic || at < 0) {
        write_missing(out, "speed", "Speed", "not in the log");
    } else {
        const log_part *part = &run->log.parts[at];
        char which[48];
        snprintf(which, sizeof which, "in segment %d of %d", at + 1, u->count);
        write_tile(out, "speed", "Speed", html_significant(u->segments[at].ns_per_day, 3), "ns/day",
                   "%s%s", u->count > 1 ? which : "over the run",
                   isnan(part->ns_per_day) ? ", up to its last checkpoint"
                   : part->resets_timers   ? ", after the timers' reset"
                                           : "");
    }
}

/* Says so if only `known` of the segments count towards a sum. */
static html_figure coverage(const page_content *run, int known)
{
    const usage *u = &run->used;
    const bool is_open = !u->is_elastic && !run->log.parts[u->count - 1].is_finished;
    html_figure words = {""};
    if (known < u->count) {
        snprintf(words.text, sizeof words.text, ", for %d of %d segments", known, u->count);
    } else if (is_open) {
        snprintf(words.text, sizeof words.text, ", up to the last checkpoint");
    }
    return words;
}

static void write_wall_time(FILE *out, const page_content *run)
{
    const usage *u = &run->used;
    const html_unit unit = html_wall_unit(u->seconds);
    const html_figure figure = u->is_dated && unit.size == 1
                                   ? html_fixed(u->seconds, 0)
                                   : html_significant(u->seconds / unit.size, 3);
    if (u->timed_count == 0) {
        write_missing(out, "wall", "Wall time", "not in the log");
    } else if (u->is_elastic) {
        write_tile(out, "wall", "Wall time", figure, unit.name, "%s of it to start and resize",
                   html_wall_time(u->resize_seconds, u->resize_seconds).text);
    } else {
        write_tile(out, "wall", "Wall time", figure, unit.name, "%s%s",
                   u->is_dated ? "by the log's dates" : "without start-up",
                   coverage(run, u->timed_count).text);
    }
}

static void write_cost(FILE *out, const page_content *run)
{
    const usage *u = &run->used;
    const char *name = u->counts_ranks ? "Rank-hours" : "Node-hours";
    double least = NAN;
    double most = NAN;
    for (int i = 0; i < u->count; i++) {
        least = fmin(least, u->segments[i].size);
        most = fmax(most, u->segments[i].size);
    }
    if (u->sized_count == 0) {
        write_missing(out, "cost", name, isnan(most) ? "the log gives no nodes" : "no wall time");
        return;
    }
    write_tile(out, "cost", name, html_significant(u->node_hours, u->is_dated ? 2 : 3), "",
               "on %s%s%s %s%s%s", least < most ? html_fixed(least, 0).text : "",
               least < most ? " to " : "", html_fixed(most, 0).text,
               u->counts_ranks ? "rank" : "node", html_plural(most),
               coverage(run, u->sized_count).text);
}

static void write_mean(FILE *out, const char *id, const char *name, const curve *c,
                       const char *unit)
{
    const double mean = curve_mean(c);
    const html_figure figure = fabs(mean) < 1e6 ? html_fixed(mean, 1) : html_significant(mean, 3);
    if (c->shape.non_finite > 0) {
        write_tile(out, id, name, figure, unit, "of the finite values");
    } else if (c->samples > 1) {
        write_tile(out, id, name, figure, unit, "fluctuates by %s\u00A0%s",
                   html_significant(curve_deviation(c), 2).text, unit);
    } else if (c->samples > 0) {
        write_tile(out, id, name, figure, unit, "of one frame");
    }
}

static void write_drift(FILE *out, const page_content *run)
{
    const curve *conserved = run_conserved_curve(run);
    const double slope = conserved ? curve_slope(conserved) : NAN;
    const bool has_atoms = run->log.atoms >= 1;
    if (isnan(slope)) {
        write_missing(out, "drift", "Energy drift",
                      conserved || run->energies.frames < 2 ? "too few values"
                                                            : "no conserved energy");
    } else {
        write_tile(out, "drift", "Energy drift",
                   html_significant(slope / (has_atoms ? run->log.atoms : 1), 2), "", "kJ/mol/ps%s",
                   has_atoms ? " per atom" : "");
    }
}

void section_headline_of_set(FILE *out, const page_content *set)
{
    const usage *u = &set->used;
    const ledger_segment *last = set->of_set;
    const html_unit unit = html_simulated_unit(1000 * u->kept_nanoseconds);
    fputs("<div class=\"tiles\">\n", out);
    write_tile(out, "runs", "Runs finished", html_fixed((double)last->runs_finished, 0), "",
               "of %s; %s failed", html_fixed((double)last->runs, 0).text,
               html_fixed((double)last->runs_failed, 0).text);
    write_tile(out, "length", "Simulated time",
               html_significant(1000 * u->kept_nanoseconds / unit.size, 3), unit.name,
               "%s step%s of all runs", html_fixed(u->kept_steps, 0).text,
               html_plural(u->kept_steps));
    write_tile(out, "speed", "Speed", html_significant(u->kept_nanoseconds * 86400 / u->seconds, 3),
               "ns/day", "of all runs, resizes included");
    write_wall_time(out, set);
    write_cost(out, set);
    fputs("</div>\n", out);
}

void section_headline(FILE *out, const page_content *run)
{
    const curve *of = run->energies.of;
    fputs("<div class=\"tiles\">\n", out);
    write_length(out, run);
    if (run_has_dynamics(run)) {
        write_speed(out, run);
    }
    write_wall_time(out, run);
    write_cost(out, run);
    if (run_has_dynamics(run)) {
        write_mean(out, "mean-temperature", "Mean temperature", &of[CURVE_TEMPERATURE], "K");
        write_mean(out, "mean-pressure", "Mean pressure", &of[CURVE_PRESSURE], "bar");
        write_drift(out, run);
    } else if (run->log.is_rerun) {
        write_mean(out, "mean-potential", "Mean potential", &of[CURVE_POTENTIAL], "kJ/mol");
    } else if (of[CURVE_POTENTIAL].shape.values > 0) {
        write_tile(out, "last-potential", "Potential energy",
                   html_significant(of[CURVE_POTENTIAL].last, 5), "kJ/mol", "in the last frame");
    }
    if (!isnan(run->log.maximum_force)) {
        write_tile(out, "force", "Maximum force", html_significant(run->log.maximum_force, 4),
                   "kJ/mol/nm", "at the end");
    }
    fputs("</div>\n", out);
}
