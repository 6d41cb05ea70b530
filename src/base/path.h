/* Names of files. Results that are not part of the argument belong to the pool. */
#ifndef SUNDOG_BASE_PATH_H
#define SUNDOG_BASE_PATH_H

#include "base/memory.h"

/* What follows the last slash. */
const char *path_name(const char *path);
/* From the name's last dot on, or "". */
const char *path_extension(const char *path);
/* In capitals or not. `extension` has its dot. */
bool path_has_extension(const char *path, const char *extension);
const char *path_folder(arena *pool, const char *path);

/* a/md.cpt and _prev give a/md_prev.cpt. */
const char *path_with_suffix(arena *pool, const char *path, const char *suffix);
/* a/md.cpt, # and .1# give a/#md.cpt.1#. */
const char *path_around(arena *pool, const char *path, const char *before, const char *after);

/* The path as it is seen from outside `folder`, which is itself if it is absolute. */
const char *path_from(arena *pool, const char *folder, const char *path);
/* Where the file is or would be made: an absolute path without links, even if the last link leads
 * to nothing yet. If its folder is missing, the path is resolved no further. */
const char *path_resolve(arena *pool, const char *path);

bool path_exists(const char *path);
/* Whether both exist and lead to one file. */
bool paths_are_same(const char *one, const char *other);

#endif
