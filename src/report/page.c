#include "report/page.h"

#include "base/path.h"
#include "report/sections.h"

#include <string.h>

static const char opening[] = "<!DOCTYPE html>\n<!-- Written by sundog report. -->\n";

bool page_is_ours(const uint8_t *data, size_t size)
{
    return size >= strlen(opening) && memcmp(data, opening, strlen(opening)) == 0;
}

static void write_head(FILE *out, const page_content *run)
{
    fputs(opening, out);
    fputs("<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    html_text(out, path_name(run->files.stem));
    fputs(" – Sundog report</title>\n", out);
    section_style(out);
    fputs("</head><body>\n", out);
}

static void write_status(FILE *out, const page_content *run)
{
    const log_part *part = &run->log.parts[run->log.part_count - 1];
    const bool is_stopped =
        part->is_stopped || (run_has_dynamics(run) && part->last_step < part->goal_step);
    fputs("<span id=\"status\" class=\"", out);
    if (run->has_failed) {
        fputs("bad\">Failed", out);
    } else if (!part->is_finished) {
        fputs("open\">Still running, or killed", out);
    } else if (is_stopped) {
        fprintf(out, "open\">Stopped at step %s", html_fixed(part->last_step, 0).text);
    } else if (strstr(run->log.minimum.text, " not ")) {
        fputs("open\">Not converged", out);
    } else {
        fputs("good\">Finished", out);
    }
    fputs("</span>", out);
}

static void write_fact(FILE *out, const char *text)
{
    if (*text) {
        fputs("<li>", out);
        html_text(out, text);
        fputs("</li>", out);
    }
}

static void open_header(FILE *out, const page_content *run)
{
    fputs("<header><h1>", out);
    html_text(out, path_name(run->files.stem));
    fputs("</h1>", out);
}

static void write_header(FILE *out, const page_content *run)
{
    const log_summary *log = &run->log;
    open_header(out, run);
    write_status(out, run);
    fputs("</header>\n<ul id=\"facts\">", out);
    write_fact(out, log->title.text);
    if (!isnan(log->atoms)) {
        fprintf(out, "<li>%s atom%s</li>", html_fixed(log->atoms, 0).text, html_plural(log->atoms));
    }
    write_fact(out, log->is_rerun ? "rerun" : log_summary_minimises(log) ? "minimisation" : "");
    write_fact(out, run->used.is_elastic ? "elastic" : "");
    if (run_has_dynamics(run) && log->dt > 0) {
        fprintf(out, "<li>steps of %g fs</li>", 1000 * log->dt);
    }
    write_fact(out, log->program.text);
    fputs("</ul>\n", out);
}

static void write_message(FILE *out, const char *kind, const char *text)
{
    if (*text) {
        fprintf(out, "<p class=\"message %s\">", kind);
        html_text(out, text);
        fputs("</p>\n", out);
    }
}

/* Reasons to read the figures with care. */
static void write_notes(FILE *out, const page_content *run)
{
    const curves *energies = &run->energies;
    if (energies->frames == 0) {
        write_message(out, "note", "The energy file has no frames yet.");
    } else if (energies->is_cut) {
        write_message(out, "note", "The energy file's last frame is incomplete, and is left out.");
    }
    if (!run->used.is_elastic || energies->frames == 0) {
        return;
    }
    const usage_segment *first = run->used.segments;
    const usage_segment *last = first + run->used.count - 1;
    const double end = last->first_step + last->steps;
    const bool is_finished = run->log.parts[run->log.part_count - 1].is_finished;
    if (first->first_step > (double)energies->first.step || end + 1 < (double)energies->last.step ||
        (is_finished && last->first_step > (double)energies->last.step)) {
        fprintf(out,
                "<p class=\"message note\">Speed, wall time and resources are those of steps %s to "
                "%s, which the ledger covers. The energies go from step %s to %s.</p>\n",
                html_fixed(first->first_step, 0).text, html_fixed(end, 0).text,
                html_fixed((double)energies->first.step, 0).text,
                html_fixed((double)energies->last.step, 0).text);
    }
}

static void write_warnings(FILE *out, const log_summary *log)
{
    for (int i = 0; i < log->warning_count; i++) {
        write_message(out, "warning", log->warnings[i].text);
    }
    if (log->further_warnings > 0) {
        fprintf(out, "<p class=\"message warning\">The log has %s more.</p>\n",
                html_fixed((double)log->further_warnings, 0).text);
    }
}

static void write_setting(FILE *out, const char *name, const char *text)
{
    if (*text) {
        fprintf(out, "<dt>%s</dt><dd>", name);
        html_text(out, text);
        fputs("</dd>\n", out);
    }
}

static void write_source(FILE *out, const char *before, const char *path)
{
    fputs(before, out);
    html_text(out, path_name(path));
}

static void write_footer(FILE *out, const page_content *run)
{
    const run_files *files = &run->files;
    fputs("<footer><dl>\n", out);
    write_setting(out, "Command", run->log.command.text);
    write_setting(out, "Device", run->log.device.text);
    write_setting(out, "Integrator", run->log.integrator.text);
    write_setting(out, "Thermostat", run_has_dynamics(run) ? run->log.thermostat.text : "");
    write_setting(out, "Barostat", run_has_dynamics(run) ? run->log.barostat.text : "");
    write_source(out, "<dt>Read from</dt><dd id=\"sources\">", files->logs[0]);
    write_source(out, ", ", files->edrs[0]);
    if (files->count > 1) {
        fprintf(out, ", %d further part%s", files->count - 1, html_plural(files->count - 1));
        write_source(out, " up to ", files->logs[files->count - 1]);
    }
    if (run->used.is_elastic) {
        write_source(out, ", ", files->ledger);
    } else if (files->json) {
        write_source(out, run->uses_json ? ", " : "; not from ", files->json);
        fputs(run->uses_json ? "" : ", which does not match the log's last part", out);
    }
    fputs("</dd>\n</dl></footer>\n", out);
}

static const char *status_of_set(const ledger_segment *last)
{
    const char *end = last->ended_by.text;
    return last->runs_failed > 0 || strcmp(end, "failure") == 0 ? "bad\">Failed"
           : last->runs_finished == last->runs                  ? "good\">Finished"
           : strcmp(end, "signal") == 0 || strcmp(end, "maxh") == 0
               ? "open\">Stopped"
               : "open\">Still running, or killed";
}

void page_write_set(FILE *out, const void *content)
{
    const page_content *set = content;
    write_head(out, set);
    open_header(out, set);
    fprintf(out, "<span id=\"status\" class=\"%s</span></header>\n", status_of_set(set->of_set));
    fputs("<ul id=\"facts\"><li>elastic set</li></ul>\n", out);
    section_headline_of_set(out, set);
    section_resources(out, set);
    section_segments(out, set);
    write_source(out, "<footer><dl>\n<dt>Read from</dt><dd id=\"sources\">", set->files.ledger);
    fputs("</dd>\n</dl></footer>\n</body></html>\n", out);
}

void page_write(FILE *out, const void *content)
{
    const page_content *run = content;
    write_head(out, run);
    write_header(out, run);
    write_message(out, "failure", run->log.failure.text);
    section_headline(out, run);
    write_message(out, "note", run->log.minimum.text);
    write_notes(out, run);
    write_warnings(out, &run->log);
    /* What an elastic run did with its nodes matters most. */
    if (run->used.is_elastic) {
        section_resources(out, run);
        section_energies(out, run);
        section_stages(out, run);
    } else {
        section_energies(out, run);
        section_stages(out, run);
        section_resources(out, run);
    }
    section_segments(out, run);
    write_footer(out, run);
    fputs("</body></html>\n", out);
}
