#include "report/chart.h"

#include <string.h>

/* Up to so many values of a line each get a dot. */
enum { MOST_DOTS = 30 };

double chart_x(const chart *c, const chart_axes *axes, double x)
{
    return 100 * axis_place(&axes->x, x / c->x_unit.size);
}

double chart_y(const chart_axes *axes, double y)
{
    return 100 * (1 - axis_place(&axes->y, y));
}

static chart_axes choose_axes(const chart *c)
{
    const series_bin whole = series_whole(c->data);
    axis_request x = {c->begin / c->x_unit.size, c->end / c->x_unit.size, 6, !*c->x_unit.name,
                      false};
    axis_request y = {whole.low, whole.high, 5, c->style == CHART_BARS, true};
    if (c->style != CHART_LINE) {
        y.low = 0;
        y.high = fmax(whole.high, c->least_top);
    }
    chart_axes axes = {axis_make(x), axis_make(y)};
    if (strlen(axis_label(&axes.x, axes.x.ticks - 1).text) > 4) {
        x.most_intervals = 4;
        axes.x = axis_make(x);
    }
    if (c->style == CHART_BARS) {
        axes.y.high = fmax(axes.y.high, 1.16 * whole.high);
    }
    return axes;
}

static void write_grid(FILE *out, const chart_axes *axes)
{
    for (int i = 0; i < axes->y.ticks; i++) {
        const double y = chart_y(axes, axis_tick(&axes->y, i));
        fprintf(out, "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>", y, y);
        fprintf(out, "<text class=\"y\" x=\"-6\" y=\"%.2f%%\" dy=\"4\">%s</text>\n", y,
                axis_label(&axes->y, i).text);
    }
    for (int i = 0; i < axes->x.ticks; i++) {
        const double x = 100 * axis_place(&axes->x, axis_tick(&axes->x, i));
        fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", x, x);
        fprintf(out, "<text class=\"x\" x=\"%.2f%%\" y=\"100%%\" dy=\"17\">%s</text>\n", x,
                axis_label(&axes->x, i).text);
    }
}

/* One upright box for each bin, from its least value or from the floor. */
static void write_boxes(FILE *out, const chart *c, const chart_axes *axes, bool from_floor)
{
    fprintf(out, "<path class=\"%s\" d=\"", from_floor ? "fill" : "range");
    for (int i = 0; i < c->data->count; i++) {
        const series_bin *bin = &c->data->bins[i];
        const bool reaches_next = c->style == CHART_LINE && i + 1 < c->data->count;
        if (bin->weight > 0) {
            const double left = chart_x(c, axes, bin->begin);
            fprintf(out, "M%.2f %.1fH%.2fV%.1fH%.2fz", left,
                    chart_y(axes, from_floor ? bin->mean : bin->high),
                    chart_x(c, axes, reaches_next ? bin[1].begin : bin->end),
                    from_floor ? 100 : chart_y(axes, bin->low), left);
        }
    }
    fputs("\"/>\n", out);
}

/* It breaks where values are missing. A stretch of no length shows as a dot. */
static void write_line(FILE *out, const chart *c, const chart_axes *axes, bool as_dots)
{
    fprintf(out, "<path class=\"%s\" d=\"", as_dots ? "dots" : "curve");
    for (int i = 0; i < c->data->count; i++) {
        const series_bin *bin = &c->data->bins[i];
        const bool joins = !as_dots && i > 0 && bin[-1].weight > 0;
        const double y = chart_y(axes, bin->mean);
        if (bin->weight > 0 && c->style == CHART_LINE) {
            fprintf(out, joins ? "L%.2f %.1f" : "M%.2f %.1fh0",
                    chart_x(c, axes, (bin->begin + bin->end) / 2), y);
        } else if (bin->weight > 0) {
            const double left = chart_x(c, axes, bin->begin);
            const bool touches = joins && left - chart_x(c, axes, bin[-1].end) < 0.2;
            fprintf(out, "%c%.2f %.1fH%.2f", touches ? 'L' : 'M', left, y,
                    chart_x(c, axes, bin->end));
        }
    }
    fputs("\"/>\n", out);
}

chart_axes chart_open(FILE *out, const chart *c)
{
    const chart_axes axes = choose_axes(c);
    fprintf(out, "<figure id=\"%s\"><figcaption><span><b>%s</b><span class=\"unit\">", c->id,
            c->title);
    axis_write_unit(out, &axes.y, c->unit);
    fprintf(out, "</span></span> <span class=\"remark\">%s</span></figcaption>\n", c->remark);
    fprintf(out, "<div class=\"plot\"><svg role=\"img\" aria-label=\"%s\">\n", c->title);
    write_grid(out, &axes);
    fputs("<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n", out);
    if (c->style == CHART_BARS) {
        write_boxes(out, c, &axes, true);
    }
    if (c->data->merges > 0) {
        write_boxes(out, c, &axes, false);
    }
    write_line(out, c, &axes, false);
    if (c->style == CHART_LINE && c->data->values - c->data->non_finite <= MOST_DOTS) {
        write_line(out, c, &axes, true);
    }
    fputs("</svg>\n", out);
    return axes;
}

void chart_close(FILE *out, const chart *c, const chart_axes *axes)
{
    fprintf(out, "</svg></div><div class=\"across\">%s", c->x_title);
    axis_write_unit(out, &axes->x, c->x_unit.name);
    fputs("</div></figure>\n", out);
}
