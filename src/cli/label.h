/* Puts a name in front of every line that this process prints to `stderr`, so that the code of a
 * run need not know that there are others. Empty lines are dropped. */
#ifndef SUNDOG_CLI_LABEL_H
#define SUNDOG_CLI_LABEL_H

#include "base/memory.h"

/* Must stay in place between the two calls. */
typedef struct {
    char *name;
    FILE *plain; /* what `stderr` was */
    bool within_line;
} label;

void label_begin(label *l, const char *name, arena *pool);
void label_end(label *l);

#endif
