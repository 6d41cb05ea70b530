/* The supervisor's state. supervisor.c moves the segments along, steering.c chooses their sizes,
 * and recovery.c deals with those that fail. */
#ifndef SUNDOG_ELASTIC_SUPERVISION_H
#define SUNDOG_ELASTIC_SUPERVISION_H

#include "elastic/accounting.h"
#include "elastic/position.h"
#include "elastic/segment.h"

/* What follows when the running segment pauses. */
typedef enum { INTENT_GO_ON, INTENT_HAND_OVER, INTENT_GIVE_UP } intent;

typedef struct {
    const elastic_options *options;
    launcher *nodes;
    accounting accounting;
    run_position at;
    roster runs;
    policy policy;

    segment running;
    segment next;         /* getting ready */
    segment retired;      /* it has paused, and its ranks are on their way out */
    bool next_interrupts; /* the running one, or else waits for its pause */
    int64_t pause_step;   /* of the running one */

    policy_decision goal; /* its size is the one to start on if nothing runs */
    int last_good_size;   /* of the last segment that did a step; 0 before */
    bool has_spanned;     /* ranks have started on several nodes */
    double resize_cost, next_survey;
    double seconds_before; /* of the jobs that this one follows */
    int failed_launches;   /* in a row, while the run went on */
    int failures;
    int64_t failed_from; /* the step that they went back to */

    intent then;
    resize_reason successor_reason;
    bool is_over;
    error *err;
} supervision;

/* Reads the running segment's next sample into the accounts. False if there is no new one. */
bool supervision_read_sample(supervision *s);

#endif
