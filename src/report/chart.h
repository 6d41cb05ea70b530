/* A series as a figure with inline SVG. Its curves stretch to any width, and its text does not. */
#ifndef SUNDOG_REPORT_CHART_H
#define SUNDOG_REPORT_CHART_H

#include "report/axis.h"
#include "report/series.h"

typedef enum {
    CHART_LINE,  /* through the middles of the bins */
    CHART_STEPS, /* level across each bin, on a scale from 0 */
    CHART_BARS,  /* the same for counts, filled, with room for labels above */
} chart_style;

/* No text here is escaped. */
typedef struct {
    const char *id, *title, *unit, *remark;
    const series *data;
    chart_style style;
    double least_top; /* the scale of steps and bars reaches at least this */
    const char *x_title;
    html_unit x_unit; /* without a name it counts */
    double begin, end;
} chart;

typedef struct {
    plot_axis x, y;
} chart_axes;

/* Between these two the caller may add marks, placed in per cent of the plot. */
chart_axes chart_open(FILE *out, const chart *c);
void chart_close(FILE *out, const chart *c, const chart_axes *axes);

double chart_x(const chart *c, const chart_axes *axes, double x);
double chart_y(const chart_axes *axes, double y);

#endif
