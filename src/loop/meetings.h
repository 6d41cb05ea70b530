/* Runs that keep in step stop, and take their checkpoints, all at one step. They agree on that as
 * their hosts come to it. These calls are collective over the replicas and their domains. */
#ifndef SUNDOG_LOOP_MEETINGS_H
#define SUNDOG_LOOP_MEETINGS_H

#include "loop/watcher.h"
#include "restart/checkpoints.h"

/* They meet before the multiples of this step. */
enum { MEETING_INTERVAL = 100 };

/* A checkpoint between two searches has the steps judged sooner than in a run alone, which changes
 * the bits if they must be repeated. So with -reprod it waits for a meeting at which all search,
 * but only for so many. */
enum { MOST_POSTPONEMENTS = 4 };

typedef struct {
    stop_cause stop;
    bool checkpoint_due;
    bool is_untimely; /* a checkpoint had better wait for the next meeting */
} meeting_news;

/* What any of their first ranks has found becomes the news of all. It waits for no device. */
bool meeting_share_news(const checkpointer *c, meeting_news *news, error *err);

/* Returns once the checkpoints that they have taken are all on disk. It precedes each checkpoint,
 * so that all have the one before at any moment, and follows the last, so that all have that one
 * if any ends in good order. */
bool meeting_await_checkpoints(const checkpointer *c, error *err);

#endif
