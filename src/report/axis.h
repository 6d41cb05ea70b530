/* Round ticks with short labels, for any finite range. */
#ifndef SUNDOG_REPORT_AXIS_H
#define SUNDOG_REPORT_AXIS_H

#include "report/html.h"

/* A tick's value is offset + label * 10^exponent. */
typedef struct {
    double low, high;
    double first, step;
    int ticks;
    double offset;
    int exponent, decimals;
} plot_axis;

typedef struct {
    double low, high;
    int most_intervals;
    bool is_whole; /* no tick lies between integers */
    bool widens;   /* to the ticks around the range */
} axis_request;

plot_axis axis_make(axis_request request);

/* From 0 at the low end to 1 at the high one. */
double axis_place(const plot_axis *a, double value);
double axis_tick(const plot_axis *a, int tick);
html_figure axis_label(const plot_axis *a, int tick);

/* Such as " (10⁶ kJ/mol, from −1,200)", or nothing if there is nothing to say. */
void axis_write_unit(FILE *out, const plot_axis *a, const char *unit);

#endif
