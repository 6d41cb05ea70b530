#include "report/axis.h"

/* Labels with more digits would crowd a phone's screen. */
enum { MOST_DIGITS = 6 };

/* So that 0.3 / 0.1 counts as 3. */
static const double slack = 1e-6;

static int decade(double value)
{
    return (int)floor(log10(value) + 1e-9);
}

/* The least of 1, 2 or 5 times a power of ten that is at least `rough`. */
static double round_step(double rough)
{
    const double power = pow(10, decade(rough));
    const double ratio = rough / power - slack;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static void shorten_labels(plot_axis *a)
{
    const int fine = decade(a->step);
    double largest = fmax(fabs(a->low), fabs(a->high));
    const int digits = int_max(decade(largest), 0) + 1 + int_max(-fine, 0);
    if (digits > MOST_DIGITS && decade(largest) - fine >= 4) {
        const double coarse = pow(10, fine + 1);
        a->offset = floor(a->first / coarse + slack) * coarse;
        largest = fmax(fabs(a->high - a->offset), a->step);
    }
    if (decade(largest) >= MOST_DIGITS || fine <= -MOST_DIGITS + 1) {
        a->exponent = decade(largest) - int_wrap(decade(largest), 3);
    }
    a->decimals = int_max(a->exponent - fine, 0);
}

plot_axis axis_make(axis_request request)
{
    plot_axis a = {.low = request.low, .high = request.high};
    const double size = fmax(fabs(a.low), fabs(a.high));
    if (!(a.high - a.low > fmax(1e-9 * size, 1e-30))) {
        const double margin = fmax(size > 1e-20 ? size / 100 : 1, request.is_whole);
        a.low = a.low == 0 && request.is_whole ? 0 : a.low - margin;
        a.high += margin;
    }
    a.step = fmax(round_step((a.high - a.low) / request.most_intervals), request.is_whole);
    if (request.widens) {
        a.low = floor(a.low / a.step + slack) * a.step;
        a.high = fmax(ceil(a.high / a.step - slack) * a.step, a.low + a.step);
    }
    a.first = ceil(a.low / a.step - 1e-3) * a.step;
    a.ticks = (int)floor((a.high - a.first) / a.step + 1e-3) + 1;
    shorten_labels(&a);
    return a;
}

double axis_place(const plot_axis *a, double value)
{
    return fmin(fmax((value - a->low) / (a->high - a->low), 0), 1);
}

double axis_tick(const plot_axis *a, int tick)
{
    return a->first + tick * a->step;
}

html_figure axis_label(const plot_axis *a, int tick)
{
    return html_fixed((axis_tick(a, tick) - a->offset) / pow(10, a->exponent), a->decimals);
}

void axis_write_unit(FILE *out, const plot_axis *a, const char *unit)
{
    const bool has_unit = *unit || a->exponent != 0;
    if (!has_unit && a->offset == 0) {
        return;
    }
    fprintf(out, " (%s%s%s", a->exponent != 0 ? html_power_of_ten(a->exponent).text : "",
            a->exponent != 0 && *unit ? " " : "", unit);
    if (a->offset != 0) {
        const int digits = decade(fabs(a->offset)) - decade(a->step);
        fprintf(out, "%srelative to %s", has_unit ? ", " : "",
                html_significant(a->offset, int_max(digits, 1)).text);
    }
    fputc(')', out);
}
