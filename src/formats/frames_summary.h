/* What a file of frames holds, in a few lines. */
#ifndef SUNDOG_FORMATS_FRAMES_SUMMARY_H
#define SUNDOG_FORMATS_FRAMES_SUMMARY_H

#include "formats/frames.h"

/* Reads the file to its end. On failure it still describes the whole frames before the damage. */
bool frames_describe(FILE *out, const char *path, error *err);

/* One line of such a description, with the three vectors. */
void frames_print_box(FILE *out, const char *label, const periodic_box *box);

#endif
