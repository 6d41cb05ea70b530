/* A file that appears whole or not at all. It is written under a hidden name beside its own, synced
 * and renamed. */
#ifndef SUNDOG_FORMATS_DRAFT_H
#define SUNDOG_FORMATS_DRAFT_H

#include "base/error.h"

#include <stdio.h>

typedef struct {
    void (*write)(FILE *out, const void *content);
    const void *content;
} draft;

/* A file that has the name is backed up. */
bool draft_publish(draft text, const char *path, error *err);

/* A file that has the name is lost. */
bool draft_overwrite(draft text, const char *path, error *err);

/* A file that has the name becomes `previous`. There is no moment at which either is missing. */
bool draft_succeed(draft text, const char *path, const char *previous, error *err);

#endif
