/* The ranks of one size, from their start to their outcome. They get ready while the segment before
 * still runs, so a resize does not wait for MPI or the GPUs to start, and a launch that fails costs
 * nothing. */
#ifndef SUNDOG_ELASTIC_SEGMENT_H
#define SUNDOG_ELASTIC_SEGMENT_H

#include "elastic/launch.h"
#include "elastic/launcher.h"

/* Starts as {0}. */
typedef struct {
    int size; /* 0 if there is none */
    resize_reason reason;
    launch ranks;
    double launched; /* by clock_seconds */
    size_t samples;  /* that have been read */
    run_sample latest;
    bool is_set, is_asked_to_end;
    set_sample latest_of_set;
    size_t changes; /* of the roster, that have been read */
} segment;

bool segment_start(segment *s, launcher *nodes, const elastic_options *options, int size,
                   resize_reason reason, error *err);

bool segment_is_ready(const segment *s);
bool segment_order(segment *s, const segment_orders *orders, const roster *runs, error *err);
/* For CONTROL_STOP or CONTROL_PAUSE. */
void segment_ask(segment *s, control_file request);

/* Into `latest`. False if there is no new one. */
bool segment_read_sample(segment *s);

/* Brings the roster up to date. Returns whether a run has come to its end. */
bool segment_read_changes(segment *s, roster *runs);

/* Whether it has an outcome. If that is a success its files are closed, though its ranks may take a
 * while to go. */
bool segment_is_over(segment *s, error *outcome);

/* Ends what still runs. */
void segment_close(segment *s);

#endif
