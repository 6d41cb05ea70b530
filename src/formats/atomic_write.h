/* A file that appears whole or not at all. It is written under a hidden name beside its own, synced
 * and renamed. */
#ifndef SUNDOG_FORMATS_ATOMIC_WRITE_H
#define SUNDOG_FORMATS_ATOMIC_WRITE_H

#include "base/error.h"

#include <stdio.h>

typedef struct {
    void (*write)(FILE *out, const void *content);
    const void *content;
} file_content;

/* A file that has the name is backed up, unless `most_backups` is 0. */
bool atomic_write(file_content text, const char *path, int most_backups, error *err);

/* A file that has the name becomes `previous`. There is no moment at which either is missing. */
bool atomic_rotate(file_content text, const char *path, const char *previous, error *err);

/* For a file that is whole already. One that has the name is dropped. */
bool atomic_rename(const char *from, const char *to, error *err);

#endif
