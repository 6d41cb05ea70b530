#include "formats/xvg.h"

void xvg_write_header(FILE *out, xvg_style style, const char *title, const char *y_label)
{
    if (style != XVG_NONE) {
        fprintf(out, "# Written by Sundog %s\n#\n", SUNDOG_VERSION);
        fprintf(out, "@    title \"%s\"\n", title);
        fprintf(out, "@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"%s\"\n", y_label);
        fprintf(out, "@TYPE %s\n", style == XVG_XMGR ? "nxy" : "xy");
    }
}

void xvg_write_subtitle(FILE *out, xvg_style style, const char *text)
{
    if (style != XVG_NONE) {
        fprintf(out, "@ subtitle \"%s\"\n", text);
    }
}

void xvg_write_legend(FILE *out, xvg_style style, int index, const char *text)
{
    if (style == XVG_NONE) {
        return;
    }
    if (index == 0) {
        fputs("@ legend on\n", out);
    }
    fprintf(out, style == XVG_XMGR ? "@ legend string %d \"%s\"\n" : "@ s%d legend \"%s\"\n", index,
            text);
}

const char *xvg_lambda(xvg_style style)
{
    return style == XVG_XMGR ? "\\8l\\4" : "\\xl\\f{}";
}

const char *xvg_delta(xvg_style style)
{
    return style == XVG_XMGR ? "\\8D\\4" : "\\xD\\f{}";
}
