/* Numbers that a stage keeps every so many steps, for a module's file. They wait in a ring on the
 * back end. Unlike a record they need no sums, so their steps stay ordinary ones. */
#ifndef SUNDOG_CORE_ROWS_H
#define SUNDOG_CORE_ROWS_H

#include "base/portable.h"

enum { ROW_CAPACITY = 512 };

typedef struct {
    int interval; /* steps */
    int width;
    double *values;
} row_ring;

HOST_DEVICE bool row_is_due(row_ring ring, int64_t step)
{
    return ring.interval > 0 && step % ring.interval == 0;
}

/* For a step that is due. */
HOST_DEVICE double *row_at(row_ring ring, int64_t step)
{
    return ring.values + (uint64_t)(step / ring.interval) % ROW_CAPACITY * (uint64_t)ring.width;
}

typedef struct {
    row_ring kept;    /* for stages */
    row_ring fetched; /* on the host, for a file's write_step */
} declared_rows;

#endif
