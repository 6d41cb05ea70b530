#include "report/html.h"

#include <stdlib.h>
#include <string.h>

/* Of the printable character that starts here, or 0. */
static int character_length(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0x20, 0xA0, 0x800, 0x10000};
    const int length = *at < 0x7F ? 1 : *at < 0xC0 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    uint32_t code = length == 1 ? *at : *at & (0xFFU >> length);
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (at[i] & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void html_text(FILE *out, const char *text)
{
    while (*text) {
        const int length = character_length((const unsigned char *)text);
        if (length == 0) {
            fputs(*text == '\t' ? " " : "\uFFFD", out);
        } else if (strchr("<>&\"'", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fwrite(text, 1, (size_t)length, out);
        }
        text += int_max(length, 1);
    }
}

static void append(html_figure *figure, const char *text)
{
    strncat(figure->text, text, sizeof figure->text - strlen(figure->text) - 1);
}

html_figure html_power_of_ten(int exponent)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    char plain[16];
    snprintf(plain, sizeof plain, "%d", exponent);
    html_figure figure = {"10"};
    for (const char *at = plain; *at; at++) {
        append(&figure, *at == '-' ? "⁻" : raised[*at - '0']);
    }
    return figure;
}

static html_figure scientific(double value, int digits)
{
    char plain[32];
    snprintf(plain, sizeof plain, "%.*e", int_clamp(digits - 1, 0, 15), fabs(value));
    const size_t end = strcspn(plain, "e");
    const int exponent = (int)strtol(plain + end + 1, NULL, 10);
    plain[end] = '\0';
    html_figure figure = {""};
    append(&figure, value < 0 ? "−" : "");
    append(&figure, plain);
    append(&figure, "×");
    append(&figure, html_power_of_ten(exponent).text);
    return figure;
}

html_figure html_fixed(double value, int decimals)
{
    if (!isfinite(value)) {
        return (html_figure){"–"};
    }
    if (fabs(value) >= 1e13) {
        return scientific(value, 3);
    }
    char plain[32];
    snprintf(plain, sizeof plain, "%.*f", int_clamp(decimals, 0, 15), fabs(value));
    html_figure figure = {""};
    append(&figure, value < 0 && strpbrk(plain, "123456789") ? "−" : "");
    const int whole = (int)strcspn(plain, ".");
    for (int i = 0; plain[i]; i++) {
        append(&figure, i > 0 && i < whole && (whole - i) % 3 == 0 ? "," : "");
        append(&figure, (char[]){plain[i], '\0'});
    }
    return figure;
}

html_figure html_significant(double value, int digits)
{
    if (!isfinite(value) || value == 0) {
        return html_fixed(value, 0);
    }
    /* Of the rounded value, so that 0.99999 does not get a digit more. */
    const int exponent = (int)floor(log10(fabs(value)) - log10(1 - 0.5 * pow(10, -digits)));
    return exponent < -3 || exponent >= int_max(digits, 9)
               ? scientific(value, digits)
               : html_fixed(value, digits - 1 - exponent);
}

html_unit html_wall_unit(double seconds)
{
    return seconds >= 10 * 86400 ? (html_unit){"days", 86400}
           : seconds >= 7200     ? (html_unit){"h", 3600}
           : seconds >= 180      ? (html_unit){"min", 60}
                                 : (html_unit){"s", 1};
}

html_unit html_simulated_unit(double picoseconds)
{
    return picoseconds >= 1e6   ? (html_unit){"µs", 1e6}
           : picoseconds >= 1e3 ? (html_unit){"ns", 1e3}
                                : (html_unit){"ps", 1};
}

html_figure html_wall_time(double seconds, double longest)
{
    const html_unit unit = html_wall_unit(longest);
    const double top = longest / unit.size;
    html_figure figure = html_fixed(seconds / unit.size, top < 1 ? 3 : top < 10 ? 2 : 1);
    if (isfinite(seconds)) {
        append(&figure, "\u00A0");
        append(&figure, unit.name);
    }
    return figure;
}
