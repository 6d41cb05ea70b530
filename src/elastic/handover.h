/* What a job leaves for its successor, in a hidden file beside the ledger that lasts only until the
 * successor has started. */
#ifndef SUNDOG_ELASTIC_HANDOVER_H
#define SUNDOG_ELASTIC_HANDOVER_H

#include "elastic/options.h"
#include "elastic/position.h"
#include "elastic/roster.h"

typedef struct {
    run_position at;
    policy policy;
    resize_reason reason;
    bool needs_successor;
    double last_step_date;
    double seconds; /* that -maxh has counted */
} handover_state;

bool handover_write(const elastic_options *options, const char *successor,
                    const handover_state *what, const roster *runs, error *err);

/* Waits for it as long as the predecessor runs. A job that Slurm has started again has used it
 * already, and only finds the run's checkpoint. */
bool handover_await(const elastic_options *options, const char *predecessor, const char *job,
                    handover_state *what, roster *runs, error *err);

#endif
