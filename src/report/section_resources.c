#include "report/chart.h"
#include "report/reasons.h"
#include "report/sections.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MARKED_SEGMENTS = 200 };

/* In pixels: the least width of the chart of sizes, on any screen and where the class "wide" shows,
 * and the most that a letter of a label takes. */
enum { NARROW_PLOT = 200, WIDE_PLOT = 860, LETTER = 7, ODD_LETTER = 12 };

typedef struct {
    series size, efficiency, speed;
} histories;

static double end_of(const usage_segment *s)
{
    return s->begin + fmax(s->resize_seconds, 0) + fmax(s->seconds, 0);
}

/* The segment's own means stand in if it has no trace. */
static void add_segment(histories *h, const usage_segment *s)
{
    const double start = s->begin + fmax(s->resize_seconds, 0);
    double at = start;
    series_add(&h->size, s->begin, end_of(s), s->size);
    for (int i = 0; i < s->point_count; i++) {
        const ledger_point *point = &s->points[i];
        const double next = fmin(start + point->seconds, end_of(s));
        if (next > at) {
            series_add(&h->efficiency, at, next,
                       isnan(s->communication_efficiency) ? NAN : point->communication_efficiency);
            series_add(&h->speed, at, next, point->ns_per_day);
            at = next;
        }
    }
    if (at == start && end_of(s) > start) {
        series_add(&h->efficiency, start, end_of(s), s->communication_efficiency);
        series_add(&h->speed, start, end_of(s), s->ns_per_day);
    }
}

/* Above its segment, and only on screens where it is no wider than that. Returns whether there
 * are any. */
static bool write_label(FILE *out, const char *label, double left, double right, double top)
{
    const size_t length = strlen(label);
    const bool is_plain = strspn(label, "abcdefghijklmnopqrstuvwxyz _") == length;
    const double needed = (double)length * (is_plain ? LETTER : ODD_LETTER) / (right - left) * 100;
    if (needed <= WIDE_PLOT) {
        fprintf(out, "<text class=\"why%s\" x=\"%.2f%%\" y=\"%.2f%%\" dy=\"-5\">",
                needed > NARROW_PLOT ? " wide" : "", (left + right) / 2, top);
        html_text(out, label);
        fputs("</text>\n", out);
    }
    return needed <= WIDE_PLOT;
}

static void mark_segment(FILE *out, const chart *c, const chart_axes *axes, const usage_segment *s,
                         int number)
{
    const double left = chart_x(c, axes, s->begin);
    const double right = chart_x(c, axes, end_of(s));
    const double top = chart_y(axes, s->size);
    if (right <= left || isnan(s->size)) {
        return;
    }
    fprintf(out,
            "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.2f%%\" width=\"%.2f%%\" height=\"%.2f%%\">"
            "<title>Segment %d: ",
            usage_was_lost(s) ? "lost" : "segment", left, top, right - left, 100 - top, number);
    html_text(out, reason_phrase(s->reason));
    fputs("</title></rect>\n", out);
    if (!write_label(out, reason_label(s->reason), left, right, top)) {
        char row[16];
        snprintf(row, sizeof row, "#%d", number);
        write_label(out, row, left, right, top);
    }
}

static void write_sizes(FILE *out, const usage *u, chart c)
{
    const bool has_marks = u->count <= MOST_MARKED_SEGMENTS && (u->is_elastic || u->count > 1);
    bool has_losses = false;
    for (int i = 0; i < u->count; i++) {
        has_losses |= has_marks && usage_was_lost(&u->segments[i]);
    }
    char remark[256];
    snprintf(remark, sizeof remark, "the area is the %s-hours%s%s%s",
             u->counts_ranks ? "rank" : "node", u->is_elastic ? " in use" : "",
             has_marks ? "; labels give the reason for a size, or its row in the table" : "",
             has_losses ? "; a red segment was cut off" : "");
    c.id = "size";
    c.title = u->counts_ranks ? "Ranks" : "Nodes";
    c.remark = remark;
    c.style = CHART_BARS;
    const chart_axes axes = chart_open(out, &c);
    for (int i = 0; i < u->count && has_marks; i++) {
        mark_segment(out, &c, &axes, &u->segments[i], i + 1);
    }
    chart_close(out, &c, &axes);
}

static bool has_values(const series *s)
{
    return s->values > s->non_finite;
}

static void write_level(FILE *out, const usage *u, chart c, const series *data)
{
    if (has_values(data)) {
        char remark[128];
        snprintf(remark, sizeof remark, "mean %s%s",
                 html_significant(series_whole(data).mean, 3).text,
                 data->non_finite > 0 ? ", where it is known"
                 : u->is_elastic      ? " between resizes"
                                      : "; the log has one value a segment");
        c.remark = remark;
        c.data = data;
        c.style = CHART_STEPS;
        const chart_axes axes = chart_open(out, &c);
        chart_close(out, &c, &axes);
    }
}

static void write_charts(FILE *out, const usage *u, const histories *h)
{
    const bool changes = u->is_elastic || u->count > 1;
    chart c = {.unit = "",
               .data = &h->size,
               .x_title = "Wall time",
               .x_unit = html_wall_unit(u->seconds),
               .end = u->seconds};
    fprintf(out, "<h2>%s and efficiency</h2>\n<div class=\"%s\">\n",
            u->counts_ranks ? "Ranks" : "Nodes", changes ? "stack" : "charts");
    if (has_values(&h->size)) {
        write_sizes(out, u, c);
    }

    c.id = "efficiency";
    c.title = "Communication efficiency";
    c.least_top = 1;
    write_level(out, u, c, &h->efficiency);
    c.id = "ns-per-day";
    c.title = "Speed";
    c.unit = "ns/day";
    c.least_top = 0;
    write_level(out, u, c, &h->speed);
    fputs("</div>\n", out);
    if (h->size.merges > 0 || h->speed.merges > 0) {
        fputs("<p class=\"aside\">A line follows the mean of neighbouring values, and its band "
              "their extremes.</p>\n",
              out);
    }
}

void section_resources(FILE *out, const page_content *run)
{
    const usage *u = &run->used;
    histories *h = memory_alloc(1, sizeof *h);
    for (const usage_segment *s = u->segments; s < u->segments + u->count; s++) {
        if (end_of(s) > s->begin) {
            add_segment(h, s);
        }
    }
    if (has_values(&h->size) || has_values(&h->efficiency) || has_values(&h->speed)) {
        write_charts(out, u, h);
    }
    memory_free(h);
}
