/* GROMACS's index files: a name in square brackets, then the numbers of that group's atoms. */
#ifndef SUNDOG_FORMATS_NDX_H
#define SUNDOG_FORMATS_NDX_H

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    const char *name;
    int count;
    int *atoms; /* from 0, as they are listed; they may repeat, and be beyond any system */
} index_group;

typedef struct {
    int count;
    index_group *groups;
} index_groups;

/* The result lives in the pool. `name` is for messages. */
bool ndx_parse(const uint8_t *data, size_t size, const char *name, arena *pool, index_groups *found,
               error *err);
bool ndx_read(const char *path, arena *pool, index_groups *found, error *err);

#endif
