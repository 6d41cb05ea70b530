/* The text of a log's "Input Parameters" block. The reader lists each setting as it meets it, and
 * the listing puts them in mdrun's order, which is not the file's. */
#ifndef SUNDOG_FORMATS_TPR_LISTING_H
#define SUNDOG_FORMATS_TPR_LISTING_H

#include "base/memory.h"

enum { LISTING_INDENT = 3 };

typedef struct tpr_listing tpr_listing;

/* `scratch` owns it. */
tpr_listing *listing_start(arena *scratch);

/* What is printed from now on goes where the setting `name` belongs. */
void listing_seek(tpr_listing *list, const char *name);
/* Does nothing if `list` is NULL. */
void listing_printf(tpr_listing *list, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves the lines of the functions below to the right, or back. */
void listing_shift(tpr_listing *list, int columns);

/* Each seeks, and adds the line "name = value". A NULL name adds nothing. */
void listing_add_text(tpr_listing *list, const char *name, const char *value);
void listing_add_int(tpr_listing *list, const char *name, int64_t value);
void listing_add_real(tpr_listing *list, const char *name, double value);
void listing_add_bool(tpr_listing *list, const char *name, bool value);
/* The same for a matrix of three columns, which takes a line for each row. */
void listing_add_rows(tpr_listing *list, const char *name, const double *values, int rows);
/* These do not seek. Each adds a title and a line for each value, except that three or more indices
 * in a row share a line. */
void listing_add_reals(tpr_listing *list, const char *name, const double *values, int count);
void listing_add_indices(tpr_listing *list, const char *name, const int *values, int count);

/* All the lines, in `pool`. */
const char *listing_text(const tpr_listing *list, arena *pool);

#endif
