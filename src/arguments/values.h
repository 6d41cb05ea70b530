/* The values of options. Each function names the option, given without its dash, if it refuses. */
#ifndef SUNDOG_ARGUMENTS_VALUES_H
#define SUNDOG_ARGUMENTS_VALUES_H

#include "base/error.h"

/* These give `absent` if `text` is NULL or wrong. */
int64_t value_whole(const char *option, const char *text, int64_t absent, int64_t least,
                    int64_t most, error *err);
double value_real(const char *option, const char *text, double absent, error *err);

/* Which of the words between bars `word` is, or -1. */
int value_index(const char *words, const char *word);
/* The same, with the first word if `text` is NULL or wrong. As in GROMACS, `text` may be just the
 * start of a word, and then means the shortest one that it fits. */
int value_choice(const char *option, const char *text, const char *words, error *err);

/* 1 for yes, true or 1, and 0 for no, false or 0, in capitals or not; otherwise -1. */
int value_truth(const char *text);

#endif
