#include "cli/relay.h"

enum { STOP_TAG = 1 };

relay relay_open(const rank_set *job, int ranks_per_run, stop_source own)
{
    const bool in_ring = job->rank % ranks_per_run == 0 && ranks_per_run < job->count;
    return (relay){.job = job,
                   .own = own,
                   .previous = in_ring ? (job->rank + job->count - ranks_per_run) % job->count : -1,
                   .next = in_ring ? (job->rank + ranks_per_run) % job->count : -1};
}

static void pass_on(relay *r)
{
    if (r->next >= 0 && !r->has_sent) {
        MPI_Send_init(NULL, 0, MPI_BYTE, r->next, STOP_TAG, r->job->comm, &r->sending);
        MPI_Start(&r->sending);
        r->has_sent = true;
    }
}

static bool is_requested(void *context)
{
    relay *r = context;
    int requested = r->has_sent || r->own.is_requested(r->own.context);
    if (!requested && r->previous >= 0) {
        MPI_Iprobe(r->previous, STOP_TAG, r->job->comm, &requested, MPI_STATUS_IGNORE);
    }
    if (requested) {
        pass_on(r);
    }
    return requested;
}

stop_source relay_source(relay *r)
{
    return (stop_source){is_requested, r};
}

static void keep_relaying(void *context)
{
    is_requested(context);
}

void relay_close(relay *r, bool run_was_stopped)
{
    if (run_was_stopped) {
        pass_on(r);
    }
    ranks_meet_at_leisure(r->job, keep_relaying, r);
    if (r->next >= 0) {
        pass_on(r);
        watchdog_arm(r->job->dog, NULL);
        MPI_Recv(NULL, 0, MPI_BYTE, r->previous, STOP_TAG, r->job->comm, MPI_STATUS_IGNORE);
        for (int sent = 0; !sent;) {
            MPI_Test(&r->sending, &sent, MPI_STATUS_IGNORE);
        }
        watchdog_disarm(r->job->dog);
        MPI_Request_free(&r->sending);
    }
}
