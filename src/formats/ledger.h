/* An elastic run's ledger: JSON Lines, one for each segment. docs/elastic.md has the fields. */
#ifndef SUNDOG_FORMATS_LEDGER_H
#define SUNDOG_FORMATS_LEDGER_H

#include "base/error.h"
#include "base/memory.h"

enum { LEDGER_MOST_STAGES = 16, LEDGER_MOST_POINTS = 64, LEDGER_WORD_SIZE = 32 };

typedef struct {
    char text[LEDGER_WORD_SIZE];
} ledger_word;

typedef struct {
    ledger_word name;
    double seconds;
} ledger_stage;

/* The means since the point before. */
typedef struct {
    double seconds; /* since the segment's first step */
    double communication_efficiency, ns_per_day;
} ledger_point;

/* A stretch of the run on one size. */
typedef struct {
    ledger_word launcher;
    ledger_word job;      /* Slurm's number for the supervisor's job; may be empty */
    ledger_word reason;   /* for this size */
    ledger_word ended_by; /* resize, end, signal, maxh, successor, loss, failure or kill */
    int64_t nodes, ranks; /* the local launcher's nodes are its ranks */
    int64_t first_step, steps;
    double started;        /* its first step, in seconds since 1970 */
    double seconds;        /* from its first step to its last */
    double resize_seconds; /* from the last step before it, or from the start, to its first */
    double node_hours;     /* of all that was held since the segment before, idle or not */
    double ns_per_day, communication_efficiency, load_balance, waiting_seconds;
    /* Only a set has these. Its steps and speeds are sums over its runs. */
    int64_t runs, runs_finished, runs_failed; /* at the segment's end */
    double nanoseconds;
    int stage_count, point_count;
    ledger_stage stages[LEDGER_MOST_STAGES];
    ledger_point points[LEDGER_MOST_POINTS];
} ledger_segment;

typedef struct {
    int count;
    ledger_segment *segments;
    size_t whole_size; /* bytes, without a last line that was cut short */
} ledger;

/* a/md.log gives a/md.ledger.jsonl. */
const char *ledger_path(arena *pool, const char *log);

/* md.log gives md.set.ledger.jsonl, for a set of runs. */
const char *ledger_set_path(arena *pool, const char *log);

/* The hidden file beside a ledger that has the line of the segment under way. */
const char *ledger_unfinished_path(arena *pool, const char *path);

/* Backs up a ledger whose run is being replaced. */
bool ledger_put_aside(const char *log, int most_backups, error *err);

/* One line. Write errors stay in the stream. */
void ledger_write_segment(FILE *out, const ledger_segment *segment);

/* `name` is for messages, and the pool owns the result. A last line that was cut short is left
 * out. */
bool ledger_parse(const uint8_t *data, size_t size, const char *name, arena *pool, ledger *out,
                  error *err);

/* The same for a file. One that is missing is empty. */
bool ledger_read(const char *path, arena *pool, ledger *out, error *err);

/* Whether the run of the ledger at `path` has a segment, under way or killed, that `book` lacks. */
bool ledger_read_unfinished(const char *path, const ledger *book, ledger_segment *out);

#endif
