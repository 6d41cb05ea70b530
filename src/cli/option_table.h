/* Every option of gmx mdrun, and Sundog's own, with what Sundog does about each. */
#ifndef SUNDOG_CLI_OPTION_TABLE_H
#define SUNDOG_CLI_OPTION_TABLE_H

#include "base/memory.h"

typedef enum {
    OPTION_INPUT,
    OPTION_DEFAULT_NAME,
    OPTION_RERUN,
    OPTION_DIRECTORIES,
    OPTION_TRR,
    OPTION_XTC,
    OPTION_GRO,
    OPTION_EDR,
    OPTION_LOG,
    OPTION_JSON,
    OPTION_CONFOUT,
    OPTION_BACKUP,
    OPTION_STEPS,
    OPTION_SEARCH_INTERVAL,
    OPTION_RESET_HALFWAY,
    OPTION_RESET_STEP,
    OPTION_VERBOSE,
    OPTION_QUIET,
    OPTION_DEVICE,
    OPTION_GPUS,
    OPTION_TOTAL_THREADS,
    OPTION_RANKS,
    OPTION_THREADS,
    OPTION_PIN,
    OPTION_CELLS,
    OPTION_HALO,
    OPTION_HALO_ROUTE,
    OPTION_BALANCE,
    OPTION_FFT_RANKS,
    OPTION_TUNE_PME,
    OPTION_CHECKPOINT_IN,
    OPTION_CHECKPOINT_OUT,
    OPTION_CHECKPOINT_PERIOD,
    OPTION_NUMBER_CHECKPOINTS,
    OPTION_APPEND,
    OPTION_MAX_HOURS,
    OPTION_REPRODUCIBLE,
    OPTION_GPU_TASKS, /* from here on, hints, which are noted in the log */
    OPTION_PIN_OFFSET,
    OPTION_PME_RANKS,
    OPTION_HINT,    /* that changes nothing */
    OPTION_REFUSED, /* with status 3 */
} option_id;

typedef enum {
    TAKES_NOTHING, /* -name, -noname, or -name yes|no */
    TAKES_ONE,
    TAKES_ONE_AT_MOST,
    TAKES_THREE,
    TAKES_ONE_AT_LEAST,
} option_form;

typedef struct {
    const char *name;
    option_id id;
    option_form form;
    /* For the help. A choice lists its words between bars. */
    const char *value;
    const char *meaning;
} option_info;

/* NULL if there is none of that name, which has no dash. */
const option_info *option_find(const char *name);

/* The option that an unknown name is close to, with its dash; or NULL. */
const char *option_suggest(const char *name, arena *pool);

void option_print_help(FILE *out);

#endif
