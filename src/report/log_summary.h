/* What a report needs from the log of Sundog or of GROMACS. Lines that it does not know are passed
 * over. A number that the log does not give is NaN, and a text is empty. */
#ifndef SUNDOG_REPORT_LOG_SUMMARY_H
#define SUNDOG_REPORT_LOG_SUMMARY_H

#include "report/stage_times.h"

enum { LOG_TEXT_SIZE = 600, LOG_SUMMARY_MOST_WARNINGS = 12 };

typedef struct {
    char text[LOG_TEXT_SIZE];
} log_text;

/* One start of mdrun. Appending cuts the part before back to its checkpoint, and so removes its
 * timings. */
typedef struct {
    double nodes, ranks;
    double first_step, last_step, goal_step, checkpoint_step;
    double started, checkpointed, finished; /* dates in seconds since 1970, to the second */
    double timed_seconds, ns_per_day, communication_efficiency, load_balance;
    bool resets_timers, is_finished, is_stopped, has_failed;
} log_part;

/* Starts as {0}. */
typedef struct {
    log_text program, command, title, device, integrator, thermostat, barostat;
    log_text failure; /* of the last part */
    log_text minimum; /* the minimiser's verdict */
    double atoms, dt, maximum_force;
    bool is_rerun, stages_overlap;
    int part_count, part_room;
    log_part *parts;
    stage_times times; /* the last table */
    int timed_part;    /* which has that table */
    int warning_count;
    int64_t further_warnings;
    log_text warnings[LOG_SUMMARY_MOST_WARNINGS];
} log_summary;

/* Adds one log, and so at least one part. `name` is for messages, and the pool owns the parts. */
bool log_summary_add(log_summary *log, FILE *in, const char *name, arena *pool, error *err);

bool log_summary_minimises(const log_summary *log);
/* Whether it says that there is no thermostat, barostat or friction. */
bool log_summary_conserves_total(const log_summary *log);

#endif
