#include "loop/meetings.h"

#include "parallel/replicas.h"

bool meeting_share_news(const checkpointer *c, meeting_news *news, error *err)
{
    enum { CHECKPOINT = STOP_PLUMED + 1, UNTIMELY, VOTES };
    double votes[VOTES] = {[CHECKPOINT] = news->checkpoint_due, [UNTIMELY] = news->is_untimely};
    votes[news->stop] = 1;
    if (!replicas_sum(c->options->replica, c->e->ranks, c->e->device, votes, LENGTH(votes), err)) {
        return false;
    }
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
