/* Text and numbers for a page. */
#ifndef SUNDOG_REPORT_HTML_H
#define SUNDOG_REPORT_HTML_H

#include "base/portable.h"

#include <stdio.h>

/* All that comes from a user's files goes through this. It is safe between tags and in a quoted
 * attribute. Control characters and bytes that are not UTF-8 become U+FFFD. */
void html_text(FILE *out, const char *text);

typedef struct {
    char text[64];
} html_figure;

/* These give a dash for what is not finite, group thousands, and use powers of ten for extremes. */
html_figure html_fixed(double value, int decimals);
html_figure html_significant(double value, int digits);
html_figure html_power_of_ten(int exponent);

typedef struct {
    const char *name;
    double size; /* in seconds or in ps */
} html_unit;

/* The unit that suits such a time. */
html_unit html_wall_unit(double seconds);
html_unit html_simulated_unit(double picoseconds);
/* With the unit that suits the longest time of its column. */
html_figure html_wall_time(double seconds, double longest);

static inline const char *html_plural(double count)
{
    return count == 1 ? "" : "s";
}

#endif
