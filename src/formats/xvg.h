/* The header of an .xvg file, as GROMACS writes it. Rows of numbers follow. */
#ifndef SUNDOG_FORMATS_XVG_H
#define SUNDOG_FORMATS_XVG_H

#include <stdio.h>

/* In the order of the values of -xvg. */
typedef enum { XVG_XMGRACE, XVG_XMGR, XVG_NONE } xvg_style;

/* For a graph against time. */
void xvg_write_header(FILE *out, xvg_style style, const char *title, const char *y_label);

/* These follow the header. */
void xvg_write_subtitle(FILE *out, xvg_style style, const char *text);
/* They count from 0, which is the column after the time. */
void xvg_write_legend(FILE *out, xvg_style style, int index, const char *text);

/* Greek letters, as the style spells them. */
const char *xvg_lambda(xvg_style style);
const char *xvg_delta(xvg_style style);

#endif
