/* The supervisor's state. supervisor.c moves the segments along, steering.c chooses their sizes,
 * and recovery.c deals with those that fail. */
#ifndef SUNDOG_ELASTIC_SUPERVISION_H
#define SUNDOG_ELASTIC_SUPERVISION_H

#include "elastic/account.h"
#include "elastic/position.h"
#include "elastic/segment.h"

/* What follows when the running segment pauses. */
typedef enum { INTENT_GO_ON, INTENT_HAND_OVER, INTENT_GIVE_UP } intent;

typedef struct {
    const elastic_options *options;
    launcher *nodes;
    account books;
    run_position at;
    policy chooser;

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

/* ---- steering.c ---- */

/* Before the first segment. */
void steering_start(supervision *s, resize_reason reason);
/* After each sample of the running segment. */
void steering_take(supervision *s);
/* When a segment is about to begin: the step at which the plan changes its size, or ENDLESS. */
int64_t steering_pause_step(const supervision *s, int size);
/* When one has paused. */
void steering_after_pause(supervision *s);
/* Prepares for a successor once the job's end is near. */
void steering_heed_time_limit(supervision *s);
/* Starts the next segment, in place of any that is getting ready. */
void steering_prepare(supervision *s, int size, resize_reason reason, bool interrupts);

/* ---- recovery.c ---- */

/* Asks the launcher what is at hand, and drops the segments that have lost a node. */
void recovery_survey(supervision *s);
void recovery_after_run(supervision *s, const error *failure);
void recovery_after_launch(supervision *s, const error *failure);
/* Ends the run with that failure, after a checkpoint if a segment is running. */
void recovery_give_up(supervision *s, const error *failure);

#endif
