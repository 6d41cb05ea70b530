/* What the command line asks of an elastic run. */
#ifndef SUNDOG_ELASTIC_OPTIONS_H
#define SUNDOG_ELASTIC_OPTIONS_H

#include "base/path.h"
#include "base/words.h"
#include "elastic/policy.h"
#include "formats/ledger.h"
#include "options/options.h"

typedef enum { LAUNCHER_AUTO, LAUNCHER_LOCAL, LAUNCHER_SLURM } launcher_choice;

typedef struct {
    policy_settings bounds;
    int start;       /* 0: the least */
    int plan_length; /* 0 without -plan */
    const int *plan;
    int64_t every;
    launcher_choice launcher;
    bool uses_expanders;
    double sample_seconds;
    double deadline; /* seconds, as in rank_set */

    word_list words;       /* all that follow `elastic` */
    word_list mdrun_words; /* those after -- */
    run_options run;
} elastic_options;

static inline bool elastic_has_set(const elastic_options *options)
{
    return options->run.directory_count > 0;
}

static inline const char *elastic_ledger_path(const elastic_options *options, arena *pool)
{
    const char *log = options_path(&options->run, FILE_LOG);
    return elastic_has_set(options) ? ledger_set_path(pool, path_name(log))
                                    : ledger_path(pool, log);
}

#endif
