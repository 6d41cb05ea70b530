/* PLUMED's library, which is loaded at run time, and one instance of it. */
#ifndef SUNDOG_FORCES_PLUMED_KERNEL_H
#define SUNDOG_FORCES_PLUMED_KERNEL_H

#include "base/error.h"

/* Starts as {0}. */
typedef struct {
    const struct kernel_functions *functions;
    void *instance;
    bool has_failed;
    char complaint[ERROR_TEXT_SIZE]; /* PLUMED's own words for the first failure, on one line */
} plumed_kernel;

/* `path` is the value of PLUMED_KERNEL, or NULL. Touches no other file. The library stays loaded
 * for the life of the process. */
bool kernel_open(plumed_kernel *kernel, const char *path, error *err);
/* PLUMED then closes its files. */
void kernel_close(plumed_kernel *kernel);

/* One of PLUMED's commands. It may read `value`, write to it, or keep the pointer. After a failure
 * this does nothing. */
void kernel_command(plumed_kernel *kernel, const char *key, const void *value);

#endif
