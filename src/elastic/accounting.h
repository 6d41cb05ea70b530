/* Keeps an elastic run's ledger. The segment under way is in a hidden file, which the next run of
 * that name adds if this one is killed. */
#ifndef SUNDOG_ELASTIC_ACCOUNTING_H
#define SUNDOG_ELASTIC_ACCOUNTING_H

#include "elastic/control.h"
#include "elastic/options.h"
#include "formats/file_lock.h"

/* Starts as {0}. Dates are seconds since 1970. */
typedef struct {
    arena names;
    const char *path, *unfinished_path;
    name_lock lock;
    bool is_foreign; /* the file is an earlier run's, and is yet to be backed up */
    int most_backups;
    double dt;
    const roster *runs;
    error failure; /* to write, which does not stop the run */

    double billed_until;
    int billed_nodes;
    double last_step_date; /* or the run's start */
    bool has_segment;
    ledger_segment segment;
    double useful_seconds, longest_useful_seconds;
    int samples_per_point, samples_in_point;
    ledger_segment total; /* of this process: the sums, and their speed */
    int segments;
} accounting;

/* Keeps other runs off the ledger. accounting_close must follow, even after a failure. */
bool accounting_open(accounting *a, const elastic_options *options, bool continues, double dt,
                     const roster *runs, error *err);
void accounting_close(accounting *a);

/* From now on so many nodes are paid for. */
void accounting_bill(accounting *a, int nodes);

/* `heading` has the words, the nodes, the ranks and the first step. */
void accounting_begin(accounting *a, const ledger_segment *heading);
/* `of_set` is NULL for a single run. */
void accounting_take(accounting *a, const run_sample *sample, const set_sample *of_set);
/* A segment that has not done a step leaves no line, and its cost goes to the next. */
void accounting_end(accounting *a, const char *ended_by);

ledger_word accounting_word(const char *text);

#endif
