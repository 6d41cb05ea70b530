#include "loop/meetings.h"

#include "base/clock.h"
#include "parallel/replicas.h"

/* Seconds between two meetings, which is also how long a request to stop may wait. */
static const double shortest_pause = 0.4;
static const double longest_pause = 1.5;
enum { MOST_DOUBLINGS = 6 };

bool meeting_share_news(const checkpointer *c, meeting_pace *pace, meeting_news *news, error *err)
{
    enum { CHECKPOINT = STOP_PLUMED + 1, UNTIMELY, NOT_TOO_SOON, TOO_LATE, VOTES };
    const double pause = clock_seconds() - pace->last_time;
    double votes[VOTES] = {[CHECKPOINT] = news->checkpoint_due,
                           [UNTIMELY] = news->is_untimely,
                           [NOT_TOO_SOON] = pause > shortest_pause || !c->e->device->on_gpu,
                           [TOO_LATE] = pause > longest_pause};
    votes[news->stop] = 1;
    if (!replicas_sum(c->options->replica, c->e->ranks, c->e->device, votes, LENGTH(votes), err)) {
        return false;
    }
    const int change = votes[CHECKPOINT] + votes[TOO_LATE] > 0 ? -1 : votes[NOT_TOO_SOON] == 0;
    *pace = (meeting_pace){int_clamp(pace->doublings + change, 0, MOST_DOUBLINGS), clock_seconds()};
    *news = (meeting_news){STOP_NONE, votes[CHECKPOINT] > 0, votes[UNTIMELY] > 0};
    for (stop_cause cause = STOP_NONE; cause <= STOP_PLUMED; cause++) {
        news->stop = votes[cause] > 0 ? cause : news->stop;
    }
    return true;
}

bool meeting_await_checkpoints(const checkpointer *c, error *err)
{
    backend *device = c->e->device;
    device->stand_aside(device, true);
    outputs_await_job(c->e->ranks, c->out, c->last_job);
    device->stand_aside(device, false);
    if (c->out) {
        writer_check(c->out->writer, err);
    }
    return ranks_agree(c->e->ranks, err) &&
           replicas_sum(c->options->replica, c->e->ranks, device, &(double){0}, 1, err);
}
