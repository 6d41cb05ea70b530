#include "report/reasons.h"
#include "report/sections.h"

#include <string.h>

enum { ROWS_AT_EACH_END = 100, MOST_REASONS = 16 };

/* The classes "middle" and "wide" hide a column on narrower screens. */
static void write_heading(FILE *out, const usage *u)
{
    fprintf(
        out,
        "<tr><th>#</th><th>%s</th><th class=\"words\">Reason</th>%s"
        "<th class=\"wide\">First step</th><th class=\"middle\">Steps</th>"
        "<th class=\"middle\">Wall time</th>%s<th>ns/day</th>"
        "<th title=\"Communication efficiency\">Effi&shy;ciency</th>"
        "<th class=\"wide\">Load balance</th><th class=\"middle\">%s-hours</th>"
        "<th class=\"wide words\">Ended by</th></tr>\n",
        u->counts_ranks ? "Ranks" : "Nodes", u->counts_ranks ? "" : "<th class=\"wide\">Ranks</th>",
        u->is_elastic ? "<th class=\"wide\">Resize</th>" : "", u->counts_ranks ? "Rank" : "Node");
}

static void write_cell(FILE *out, const char *class, html_figure figure)
{
    fprintf(out, "<td class=\"%s\">%s</td>", class, figure.text);
}

static void write_row(FILE *out, const usage *u, int index)
{
    const usage_segment *s = &u->segments[index];
    fprintf(out, "<tr%s><td>%d</td><td>%s</td><td class=\"words\">",
            usage_was_lost(s) ? " class=\"cut\"" : "", index + 1, html_fixed(s->size, 0).text);
    html_text(out, reason_phrase(s->reason));
    fputs("</td>", out);
    if (!u->counts_ranks) {
        write_cell(out, "wide", html_fixed(s->ranks, 0));
    }
    write_cell(out, "wide", html_fixed(s->first_step, 0));
    write_cell(out, "middle", html_fixed(s->steps, 0));
    write_cell(out, "middle", html_wall_time(s->seconds, u->longest));
    if (u->is_elastic) {
        write_cell(out, "wide", html_wall_time(s->resize_seconds, u->longest_resize));
    }
    fprintf(out, "<td>%s</td><td>%s</td>", html_significant(s->ns_per_day, 3).text,
            html_fixed(s->communication_efficiency, 2).text);
    write_cell(out, "wide", html_fixed(s->load_balance, 2));
    write_cell(out, "middle", html_significant(s->node_hours, 3));
    fputs("<td class=\"wide words\">", out);
    html_text(out, reason_for_ending(s->ended_by));
    fputs("</td></tr>\n", out);
}

/* It accounts for the rows that are left out too. */
static void write_reason_counts(FILE *out, const usage *u)
{
    const char *reasons[MOST_REASONS] = {0};
    int counts[MOST_REASONS] = {0};
    for (int i = 0; i < u->count; i++) {
        int at = 0;
        while (at < MOST_REASONS - 1 && reasons[at] &&
               strcmp(reasons[at], u->segments[i].reason) != 0) {
            at++;
        }
        reasons[at] = at < MOST_REASONS - 1 ? u->segments[i].reason : "other reasons";
        counts[at]++;
    }
    fprintf(out, "<p class=\"aside\" id=\"tally\">The first and last %d of %s are listed. In all:",
            ROWS_AT_EACH_END, html_fixed(u->count, 0).text);
    for (int at = 0; at < MOST_REASONS && reasons[at]; at++) {
        fprintf(out, "%s %s × ", at > 0 ? ";" : "", html_fixed(counts[at], 0).text);
        html_text(out, reason_phrase(reasons[at]));
    }
    fputs(".</p>\n", out);
}

void section_segments(FILE *out, const page_content *run)
{
    const usage *u = &run->used;
    fputs("<h2>Segments</h2>\n", out);
    if (u->count > 2 * ROWS_AT_EACH_END) {
        write_reason_counts(out, u);
    }
    fputs("<div class=\"scroll\"><table id=\"segments\">\n", out);
    write_heading(out, u);
    for (int i = 0; i < u->count; i++) {
        if (i < ROWS_AT_EACH_END || i >= u->count - ROWS_AT_EACH_END) {
            write_row(out, u, i);
        } else if (i == ROWS_AT_EACH_END) {
            fputs("<tr><td>⋮</td></tr>\n", out);
        }
    }
    fputs("</table></div>\n", out);
    if (u->repeated_steps > 0) {
        fprintf(out,
                "<p class=\"aside\" id=\"repeated\">%s steps were lost with the red segments, and "
                "run again from a checkpoint.</p>\n",
                html_fixed(u->repeated_steps, 0).text);
    }
    if (u->is_dated) {
        fputs("<p class=\"aside\">Where the log has no timings for all of a segment, its wall time "
              "comes from dates, which are whole seconds.</p>\n",
              out);
    }
}
