#include "scheduler.h"

#include <string.h>

/* When the first job in the queue is sure to start, and how many nodes it will leave over. */
typedef struct {
    double time;
    int spare;
} reservation;

void scheduler_start(scheduler *s, FILE *trace)
{
    *s = (scheduler){.free = CLUSTER_NODES, .trace = trace};
    for (int node = 0; node < CLUSTER_NODES; node++) {
        s->owner[node] = NOBODY;
    }
}

void scheduler_submit(scheduler *s, int job, int nodes, double limit)
{
    s->jobs[job] = (allocation){.base = nodes, .limit = limit, .wanted = nodes};
    s->queue[s->queued++] = job;
}

static void remove_at(int *list, int *count, int at)
{
    memmove(&list[at], &list[at + 1], (size_t)(--*count - at) * sizeof *list);
}

static void grant(scheduler *s, int job, int count, double now)
{
    s->free -= count;
    s->jobs[job].nodes += count;
    for (int node = 0; count > 0; node++) {
        if (s->owner[node] == NOBODY) {
            s->owner[node] = job;
            s->since[node] = now;
            count--;
        }
    }
}

static void start_queued(scheduler *s, int at, double now)
{
    const int job = s->queue[at];
    remove_at(s->queue, &s->queued, at);
    s->running[s->started++] = job;
    s->jobs[job].start = now;
    grant(s, job, s->jobs[job].base, now);
}

static double deadline(const scheduler *s, int job)
{
    return s->jobs[job].start + s->jobs[job].limit;
}

static reservation reserve(const scheduler *s)
{
    reservation first = {INFINITY, 0};
    for (int i = 0; i < s->started && s->queued > 0; i++) {
        const double time = deadline(s, s->running[i]);
        int spare = s->free - s->jobs[s->queue[0]].base;
        for (int j = 0; j < s->started; j++) {
            spare += deadline(s, s->running[j]) <= time ? s->jobs[s->running[j]].nodes : 0;
        }
        first = spare >= 0 && time < first.time ? (reservation){time, spare} : first;
    }
    return first;
}

/* Takes the nodes from those that are spare, if it has to. */
static bool backfills(const scheduler *s, reservation *first, int nodes, double end)
{
    const int lasting = end > first->time ? nodes : 0;
    if (nodes > s->free || lasting > first->spare) {
        return false;
    }
    first->spare -= lasting;
    return true;
}

void scheduler_pass(scheduler *s, double now)
{
    while (s->queued > 0 && s->jobs[s->queue[0]].base <= s->free) {
        start_queued(s, 0, now);
    }
    if (s->free == 0) {
        return;
    }
    reservation first = reserve(s);
    for (int at = 1; at < s->queued; at++) {
        const allocation *job = &s->jobs[s->queue[at]];
        if (backfills(s, &first, job->base, now + job->limit)) {
            start_queued(s, at--, now);
        }
    }
    for (int i = 0; i < s->started; i++) {
        const int job = s->running[i];
        while (s->jobs[job].nodes < s->jobs[job].wanted &&
               backfills(s, &first, 1, deadline(s, job))) {
            grant(s, job, 1, now);
        }
    }
}

static void release_newest(scheduler *s, int job, double now)
{
    int newest = 0;
    for (int node = 1; node < CLUSTER_NODES; node++) {
        if (s->owner[node] == job &&
            (s->owner[newest] != job || s->since[node] > s->since[newest])) {
            newest = node;
        }
    }
    if (s->trace) {
        fprintf(s->trace, "node %d %d %.17g %.17g\n", newest, job, s->since[newest], now);
    }
    s->jobs[job].node_seconds += now - s->since[newest];
    s->jobs[job].nodes--;
    s->owner[newest] = NOBODY;
    s->free++;
}

void scheduler_want(scheduler *s, int job, int nodes, double now)
{
    s->jobs[job].wanted = nodes;
    while (s->jobs[job].nodes > nodes) {
        release_newest(s, job, now);
    }
    for (int i = 0; nodes == 0 && i < s->started; i++) {
        if (s->running[i] == job) {
            remove_at(s->running, &s->started, i);
        }
    }
}

int scheduler_held(const scheduler *s, int job, double now)
{
    int held = 0;
    for (int node = 0; node < CLUSTER_NODES; node++) {
        held += (s->owner[node] == job) & (s->since[node] + PROLOG <= now);
    }
    return held;
}

int scheduler_awaited(const scheduler *s)
{
    return s->queued > 0 ? int_max(s->jobs[s->queue[0]].base - s->free, 0) : 0;
}
