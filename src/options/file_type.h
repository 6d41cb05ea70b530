/* A kind of output file that grows during a run. From this one description it gets its option and
 * its help, its backup and its lock, the checks of names, and its place in checkpoints. */
#ifndef SUNDOG_OPTIONS_FILE_TYPE_H
#define SUNDOG_OPTIONS_FILE_TYPE_H

#include "model/system.h"

#include <stdio.h>

struct energy_record;
struct run_options;

typedef struct {
    int64_t step;
    double time;
    const struct energy_record *record; /* NULL unless the step had STEP_RECORD */
} step_output;

typedef struct {
    const char *option;     /* without its dash */
    const char *usual_name; /* without an extension */
    const char *extensions; /* that GROMACS takes, between spaces; the first is the usual one */
    const char *role;       /* such as "the log" */
    bool needs_option;      /* it is written only if the option is given */
    /* If -deffnm gives it the name of another file, "_" and the usual name are added. */
    bool shares_names;
    bool (*is_written)(const md_system *sys, const struct run_options *options);

    /* For a module's file, on the first rank. `self` is the module's. Each step comes once, in
     * order, even over restarts. Write errors may stay in the stream. */
    void (*write_header)(const void *self, FILE *out, const struct run_options *options);
    void (*write_step)(const void *self, FILE *out, const step_output *step);
} file_type;

/* The files that are no module's. They come first, in the order in which a checkpoint lists them.
 */
enum { FILE_LOG, FILE_EDR, FILE_TRR, FILE_XTC, CORE_FILES };

typedef struct {
    const file_type *type;
    const char *path; /* NULL if it needs its option, and that is not given */
    bool is_named;    /* by its option */
} run_file;

#endif
