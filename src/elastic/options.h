/* What the command line asks of an elastic run. */
#ifndef SUNDOG_ELASTIC_OPTIONS_H
#define SUNDOG_ELASTIC_OPTIONS_H

#include "base/words.h"
#include "elastic/policy.h"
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

#endif
