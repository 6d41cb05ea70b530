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
