/* Run inputs, from GROMACS 4.6 to the development branch after 2026, in either precision. */
#ifndef SUNDOG_FORMATS_TPR_H
#define SUNDOG_FORMATS_TPR_H

#include "base/error.h"
#include "model/system.h"

enum { TPR_OLDEST_VERSION = 82, TPR_NEWEST_VERSION = 139 };

/* Every count and index in the result is in range. On failure nothing is left to free; on success
 * arena_free(&sys->memory) releases it. Whether Sundog can run it is for support_check to say. */
bool tpr_read(const char *path, md_system *sys, error *err);

/* The same, from memory. `name` is for messages. */
bool tpr_parse(const uint8_t *data, size_t size, const char *name, md_system *sys, error *err);

#endif
