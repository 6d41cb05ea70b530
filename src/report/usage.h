/* What a run used and how well, segment by segment. An elastic run's ledger says so. For any other,
 * each part of the log is a segment. A number that is not known is NaN. */
#ifndef SUNDOG_REPORT_USAGE_H
#define SUNDOG_REPORT_USAGE_H

#include "report/log_summary.h"

typedef struct {
    const char *reason, *ended_by; /* in the ledger's words */
    double size, ranks;
    double first_step, steps;
    double repeated_steps; /* of those, by the next segment */
    double begin;          /* seconds of wall time, of all before it */
    double resize_seconds, seconds;
    double node_hours, ns_per_day, communication_efficiency, load_balance;
    int point_count;
    const ledger_point *points;
} usage_segment;

typedef struct {
    bool is_elastic;
    bool counts_ranks; /* a size is in ranks and not in nodes, and so are the node-hours */
    bool is_dated;     /* some seconds are differences of the log's dates */
    int count;
    usage_segment *segments;
    /* Sums of what is known. */
    int timed_count; /* segments whose seconds are */
    int sized_count; /* and whose node-hours are */
    double seconds, resize_seconds, node_hours, kept_steps, repeated_steps;
    double kept_nanoseconds;        /* of a set */
    double longest, longest_resize; /* seconds */
    stage_times times;
    double stage_span; /* the seconds that `times` divide */
} usage;

/* These point into their arguments, and into the pool. A ledger needs a segment. */
usage usage_of_ledger(const ledger *history, arena *pool);
usage usage_of_log(const log_summary *log, arena *pool);

/* dt is in ps. */
static inline double ns_per_day_of(double steps, double dt, double seconds)
{
    return steps * dt / 1000 * 86400 / seconds;
}

/* Whether it was cut off, and the run fell back to a checkpoint. */
bool usage_was_lost(const usage_segment *segment);

#endif
