#include "run/meter.h"

#include <stdlib.h>

/* Primes, so that a sample does not keep step with the schedule. */
enum { GPU_INTERVAL = 53, URGENT_INTERVAL = 5 };

/* The ranks must time the same steps, but a launcher may not give them the same environment. */
void meter_start(meter *m, backend *device, run_clocks *clocks, const rank_set *ranks)
{
    const char *asked = getenv("SUNDOG_TIME_EVERY");
    int64_t interval = asked ? (int64_t)fmin(fmax(strtod(asked, NULL), 0), 1e6) : -1;
    ranks_max(ranks, &interval, 1, NULL);
    const int usual = device->on_gpu ? GPU_INTERVAL : 1;
    *m = (meter){
        .device = device, .clocks = clocks, .interval = interval < 0 ? usual : (int)interval};
}

void meter_reset(meter *m)
{
    m->device->upload(m->device, m->clocks, &(run_clocks){0}, sizeof(run_clocks));
    m->steps = m->timed_steps = m->unweighed_steps = 0;
    m->host_waiting = 0;
    m->lap = (meter_sums){0};
}

bool meter_samples(meter *m, unsigned key, int steps, bool urgent)
{
    int at = 0;
    while (at < m->key_count && m->keys[at] != key) {
        at++;
    }
    bool timed = m->interval == 1;
    if (m->interval > 1 && at < MOST_METERED_KEYS) {
        m->key_count = int_max(m->key_count, at + 1);
        m->keys[at] = key;
        timed =
            m->uses[at]++ % (unsigned)int_min(urgent ? URGENT_INTERVAL : INT32_MAX, m->interval) ==
            1;
    }
    m->steps += steps;
    m->timed_steps += timed ? steps : 0;
    m->unweighed_steps += timed ? steps : 0;
    return timed;
}

static void stamp(meter *m, phase next)
{
    if (m->stamps && next != m->current) {
        m->device->run(m->device, m->on, STAGE_STAMP,
                       step_with_detail(0, stamp_detail(m->kind, m->current, next)));
    }
    m->current = next;
}

void meter_open(meter *m, clock_kind kind, bool stamps)
{
    m->kind = kind;
    m->stamps = stamps && m->interval > 0;
}

void meter_pause(meter *m)
{
    stamp(m, PHASE_NONE);
}

void meter_close(meter *m)
{
    meter_pause(m);
    m->stamps = false;
}

void meter_enter(meter *m, lane on, phase which)
{
    if (on != m->on) {
        meter_pause(m);
    }
    m->on = on;
    stamp(m, which);
}

phase phase_of(stage which)
{
    switch (which) {
    case STAGE_HOME_PAIRS:
        return PHASE_HOME_PAIRS;
    case STAGE_GHOST_PAIRS:
        return PHASE_GHOST_PAIRS;
    case STAGE_LISTED:
        return PHASE_LISTED;
    case STAGE_SPREAD:
        return PHASE_SPREAD;
    case STAGE_FORWARD_FFT:
    case STAGE_FORWARD_LINES:
    case STAGE_SOLVE:
    case STAGE_INVERSE_LINES:
    case STAGE_INVERSE_FFT:
        return PHASE_TRANSFORM;
    case STAGE_GATHER:
        return PHASE_GATHER;
    case STAGE_MARK_ORIGINS:
    case STAGE_TRACK_MOTION:
    case STAGE_COLLECT_MOTION:
        return PHASE_SEARCH;
    default:
        return which <= STAGE_PARTNERS ? PHASE_SEARCH : PHASE_UPDATE;
    }
}

const char *phase_name(phase which)
{
    static const char *const names[PHASE_COUNT] = {
        [PHASE_SEARCH] = "search",           [PHASE_HOME_PAIRS] = "home_pairs",
        [PHASE_GHOST_PAIRS] = "ghost_pairs", [PHASE_LISTED] = "listed",
        [PHASE_SPREAD] = "pme_spread",       [PHASE_TRANSFORM] = "pme_transform",
        [PHASE_GATHER] = "pme_gather",       [PHASE_UPDATE] = "update",
        [PHASE_EXCHANGE] = "exchanges"};
    return names[which];
}

static meter_sums read_sums(const meter *m)
{
    meter_sums sums = {m->steps, m->timed_steps, .host_waiting = m->host_waiting};
    m->device->download(m->device, &sums.clocks, m->clocks, sizeof sums.clocks);
    return sums;
}

static double elapsed(uint64_t from, uint64_t to)
{
    return 1e-9 * (double)(int64_t)(to - from);
}

/* The timed steps stand for all. Waiting is a share of the stamped time, which stamps lengthen. */
static efficiency own_between(const meter_sums *from, const meter_sums *to)
{
    const double timed_steps = (double)(to->timed_steps - from->timed_steps);
    const double scale[CLOCK_KINDS] = {
        [CLOCK_STEPS] = timed_steps > 0 ? (double)(to->steps - from->steps) / timed_steps : 0,
        [CLOCK_SEARCHES] = 1};
    efficiency own = {.waiting = to->host_waiting - from->host_waiting};
    double span = own.waiting;
    for (int kind = 0; kind < CLOCK_KINDS; kind++) {
        const clock_sums *first = &from->clocks.of[kind];
        const clock_sums *last = &to->clocks.of[kind];
        for (int which = 0; which < PHASE_COUNT; which++) {
            own.phases[which] += scale[kind] * elapsed(first->phases[which], last->phases[which]);
        }
        own.waiting += scale[kind] * elapsed(first->waiting, last->waiting);
        span += scale[kind] * elapsed(first->span, last->span);
    }
    own.waiting = span > 0 && timed_steps > 0 ? fmin(fmax(own.waiting / span, 0), 1) : 0;
    return own;
}

static efficiency read_between(const meter_sums *from, const meter_sums *to, const rank_set *ranks)
{
    efficiency *each = memory_alloc((size_t)(ranks->rank == 0 ? ranks->count : 1), sizeof *each);
    each[0] = own_between(from, to);
    ranks_gather(ranks, each, 1, sizeof *each);
    efficiency all = {0};
    for (int rank = 0; rank < ranks->count && ranks->rank == 0; rank++) {
        for (int which = 0; which < PHASE_COUNT; which++) {
            all.phases[which] += each[rank].phases[which] / ranks->count;
        }
        all.waiting += each[rank].waiting / ranks->count;
        all.communication = fmax(all.communication, 1 - each[rank].waiting);
    }
    all.parallel = 1 - all.waiting;
    all.balance = all.communication > 0 ? fmin(all.parallel / all.communication, 1) : 1;
    free(each);
    return all;
}

efficiency meter_read(const meter *m, const rank_set *ranks)
{
    const meter_sums now = read_sums(m);
    return read_between(&(meter_sums){0}, &now, ranks);
}

efficiency meter_read_lap(meter *m, const rank_set *ranks)
{
    const meter_sums before = m->lap;
    m->lap = read_sums(m);
    return read_between(&before, &m->lap, ranks);
}
