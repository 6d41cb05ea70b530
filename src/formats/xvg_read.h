/* A table of numbers, as an .xvg file or a spreadsheet's export has it. */
#ifndef SUNDOG_FORMATS_XVG_READ_H
#define SUNDOG_FORMATS_XVG_READ_H

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    int rows, columns;   /* at least one of each */
    double *values;      /* row by row */
    int *lines;          /* of each row in the file, from 1 */
    const char *y_label; /* "" if there is none */
} xvg_table;

/* Blanks, commas or semicolons part the numbers. Comments, empty rows and titles above the first
 * row are left out. `name` is for messages, and `pool` owns the table. */
bool xvg_parse(const uint8_t *data, size_t size, const char *name, arena *pool, xvg_table *table,
               error *err);

static inline const double *xvg_row(const xvg_table *table, int row)
{
    return table->values + (size_t)row * (size_t)table->columns;
}

#endif
