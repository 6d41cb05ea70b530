/* Runs that keep in step stop, and take their checkpoints, all at one step. They agree on that as
 * their hosts come to it. These calls are collective over the replicas and their domains. */
#ifndef SUNDOG_LOOP_MEETINGS_H
#define SUNDOG_LOOP_MEETINGS_H

#include "loop/watcher.h"
#include "restart/checkpoints.h"

/* They meet only before multiples of this step. */
enum { MEETING_INTERVAL = 100 };

/* After a meeting all hosts work at once, and their GPU idles. So fast runs on a GPU leave some
 * out. It starts as {0}. */
typedef struct {
    int doublings; /* of the interval; the same for all */
    double last_time;
} meeting_pace;

static inline bool meeting_falls_on(const meeting_pace *pace, int64_t step)
{
    return step % (MEETING_INTERVAL << pace->doublings) == 0;
}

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
bool meeting_share_news(const checkpointer *c, meeting_pace *pace, meeting_news *news, error *err);

/* Returns once the checkpoints that they have taken are all on disk. It precedes each checkpoint,
 * so that all have the one before at any moment, and follows the last, so that all have that one
 * if any ends in good order. */
bool meeting_await_checkpoints(const checkpointer *c, error *err);

#endif
