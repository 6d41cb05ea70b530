#include "report/sections.h"

#include <stdlib.h>
#include <string.h>

static int longest_first(const void *one, const void *other)
{
    const ledger_stage *a = one;
    const ledger_stage *b = other;
    return a->seconds > b->seconds   ? -1
           : a->seconds < b->seconds ? 1
                                     : strcmp(a->name.text, b->name.text);
}

/* pme_spread gives PME spread. */
static ledger_word readable(ledger_word name)
{
    for (char *at = name.text; (at = strchr(at, '_'));) {
        *at = ' ';
    }
    if (strncmp(name.text, "pme ", 4) == 0) {
        memcpy(name.text, "PME", 3);
    }
    return name;
}

static void write_row(FILE *out, const char *kind, ledger_stage stage, double longest, double whole)
{
    fprintf(out, "<div class=\"stage%s\"><span>", kind);
    html_text(out, readable(stage.name).text);
    fprintf(out, "</span><i style=\"width:%.1f%%\"></i><span>%s</span><span>%s%%</span></div>\n",
            100 * (stage.seconds / longest), html_wall_time(stage.seconds, longest).text,
            html_fixed(100 * stage.seconds / whole, 1).text);
}

static void write_coverage(FILE *out, const page_content *run, bool has_span)
{
    const usage *u = &run->used;
    const log_summary *log = &run->log;
    fputs("<p class=\"aside\" id=\"stage-coverage\">", out);
    if (u->is_elastic) {
        fputs("Summed over the segments. ", out);
    } else if (u->count > 1) {
        fprintf(out, "For segment %d of %d only. ", log->timed_part + 1, u->count);
    }
    if (has_span) {
        fprintf(out, "Shares are of the %s that were timed.",
                html_wall_time(u->stage_span, u->stage_span).text);
    } else {
        fputs("Shares are of the stages' sum.", out);
    }
    fputs(log->stages_overlap ? " Stages overlap on a GPU." : "", out);
    fputs(u->times.waiting > 0 ? " Waiting for other ranks lies within the stages." : "", out);
    fputs("</p>\n", out);
}

void section_stages(FILE *out, const page_content *run)
{
    stage_times times = run->used.times;
    fputs("<h2>Time per stage</h2>\n", out);
    if (times.count == 0) {
        fputs("<p class=\"aside\" id=\"stage-coverage\">Not recorded. A run writes it when it "
              "ends.</p>\n",
              out);
        return;
    }
    qsort(times.stages, (size_t)times.count, sizeof *times.stages, longest_first);
    double sum = 0;
    for (int i = 0; i < times.count; i++) {
        sum += times.stages[i].seconds;
    }
    const bool has_span = run->used.stage_span > 0;
    const double whole = has_span ? run->used.stage_span : sum;
    const double longest = fmax(fmax(times.stages[0].seconds, times.waiting), 1e-9);
    fputs("<div class=\"stages\">\n", out);
    for (int i = 0; i < times.count; i++) {
        write_row(out, "", times.stages[i], longest, whole);
    }
    if (times.waiting > 0) {
        write_row(out, " waiting", (ledger_stage){{"only waiting"}, times.waiting}, longest, whole);
    }
    fputs("</div>\n", out);
    write_coverage(out, run, has_span);
}
