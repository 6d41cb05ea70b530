/* Every option of gmx mdrun, and Sundog's own, with what Sundog does about each. */
#ifndef SUNDOG_ARGUMENTS_OPTION_TABLE_H
#define SUNDOG_ARGUMENTS_OPTION_TABLE_H

#include "base/memory.h"

typedef enum {
    OPTION_INPUT,
    OPTION_DEFAULT_NAME,
    OPTION_RERUN,
    OPTION_AWH_DATA,
    OPTION_DIRECTORIES,
    OPTION_FILE, /* one for each file_type */
    OPTION_XVG,
    OPTION_GRO,
    OPTION_JSON,
    OPTION_CONFOUT,
    OPTION_STEPS,
    OPTION_SEARCH_INTERVAL,
    OPTION_RESET_HALFWAY,
    OPTION_RESET_STEP,
    OPTION_VERBOSE,
    OPTION_PROGRESS_INTERVAL,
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
    OPTION_REPLICA_EXCHANGE,
    OPTION_EXCHANGE_TRIALS,
    OPTION_EXCHANGE_SEED,
    OPTION_HAMILTONIANS,
    OPTION_SOLUTE,
    OPTION_HOTTEST,
    OPTION_INDEX,

    /* Common to all of gmx's commands. */
    OPTION_HELP,
    OPTION_HIDDEN,
    OPTION_VERSION,
    OPTION_QUIET,
    OPTION_COPYRIGHT,
    OPTION_BACKUP,
    OPTION_NICE,
    OPTION_DEBUG,

    /* Refused if they ask for anything: see refusals.c. */
    OPTION_MULTI,
    OPTION_PLUMED,
    OPTION_ESSENTIAL_DYNAMICS,
    OPTION_MEMBRANE_EMBEDDING,
    OPTION_PRINT_FORCES,

    OPTION_RERUN_SITES,

    /* Hints on placing the work, which are noted in the log. */
    OPTION_GPU_TASKS,
    OPTION_PIN_OFFSET,
    OPTION_PME_RANKS,

    /* Many options share each of these two. */
    OPTION_HINT,   /* that changes nothing */
    OPTION_UNUSED, /* it serves only a feature that is refused where it is switched on */
} option_id;

typedef enum {
    TAKES_NOTHING, /* -name, -noname, or -name yes|no */
    TAKES_ONE,
    TAKES_ONE_AT_MOST,
    TAKES_ONE_OR_THREE,
    TAKES_ONE_AT_LEAST,
    TAKES_ANY_NUMBER,
} option_form;

typedef struct {
    const char *name;
    option_id id;
    option_form form;
    /* A choice lists its words between bars. N is a whole number, and REAL any number. */
    const char *value;
    const char *meaning; /* NULL if the help lists only the name */
} option_info;

static inline bool option_is_common(option_id id)
{
    return id >= OPTION_HELP && id <= OPTION_DEBUG;
}

static inline bool option_is_hint(option_id id)
{
    return id >= OPTION_GPU_TASKS && id <= OPTION_HINT;
}

/* NULL if there is none of that name, which has no dash. */
const option_info *option_find(const char *name, arena *pool);

/* The option that an unknown name is close to, with its dash; or NULL. */
const char *option_suggest(const char *name, arena *pool);

/* With `in_full`, the options that have no effect get a line each too. */
void option_print_help(FILE *out, bool in_full);

#endif
