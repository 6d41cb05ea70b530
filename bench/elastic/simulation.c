#include "simulation.h"

#include "base/memory.h"
#include "scheduler.h"

#include <stdlib.h>

static const double SAMPLE = 10;        /* seconds, as in `sundog elastic` */
static const double NOISE = 0.03;       /* of a sample's speed, and of its share of waiting */
static const double COLD = 0.8;         /* the speed in the first sample after a start */
static const double DISTURBED = 0.7;    /* and while something else is in the way */
static const double TO_DISTURB = 0.02;  /* the chance of that, for each sample */
static const double TO_CALM = 1.0 / 3;  /* and of its end */
static const double LIMIT_MARGIN = 1.5; /* users ask for so much more time than they need */

typedef enum { STARTING, SAMPLING, RESIZING, ENDING } activity;

typedef struct {
    activity doing;
    double until;
    policy policy;
    policy_sample sample; /* that is being taken */
    policy_decision decision;
    random_stream noise;
    bool disturbed;
} job_state;

typedef struct {
    const workload *load;
    policy_settings settings;
    double resize_cost;
    scheduler cluster;
    job_state jobs[MOST_JOBS];
    results sums;
} world;

static void submit(world *w, int job)
{
    const submission *asked = &w->load->jobs[job];
    const int nodes = asked->system ? w->settings.least : asked->nodes;
    const double time =
        asked->system ? asked->steps / asked->system->speed[nodes] : asked->duration;
    scheduler_submit(&w->cluster, job, nodes, LIMIT_MARGIN * time);
    w->jobs[job] = (job_state){
        .policy = policy_start(w->settings),
        .sample = {.size = nodes, .steps_left = asked->steps, .resize_cost = w->resize_cost},
        .noise = asked->noise};
    if (w->cluster.trace) {
        fprintf(w->cluster.trace, "job %d %.17g %d %.17g\n", job, asked->arrival,
                asked->system ? asked->system->atoms : 0, asked->steps);
    }
}

/* On several nodes, the time that a cold start or a disturbance takes counts as waiting. */
static void begin_sample(world *w, int job, double now)
{
    job_state *state = &w->jobs[job];
    policy_sample *sample = &state->sample;
    const scaling *system = w->load->jobs[job].system;
    const double chance = random_uniform(&state->noise);
    state->disturbed = state->disturbed ? chance > TO_CALM : chance < TO_DISTURB;
    const double pace = (state->doing == SAMPLING ? 1 : COLD) * (state->disturbed ? DISTURBED : 1);
    const vec3 noise = random_normal_vector(&state->noise);
    const double waiting = (1 - system->efficiency[sample->size] * pace) * (1 + NOISE * noise.y);
    sample->efficiency = sample->size == 1 ? 1 : 1 - waiting;
    sample->speed = system->speed[sample->size] * pace * (1 + NOISE * noise.x);
    sample->seconds = fmin(SAMPLE, sample->steps_left / sample->speed);
    sample->steps_left -= sample->speed * sample->seconds;
    state->doing = sample->seconds < SAMPLE ? ENDING : SAMPLING;
    state->until = now + sample->seconds;
    if (w->cluster.trace) {
        fprintf(w->cluster.trace, "sample %d %.17g %.17g %d %.17g\n", job, now, state->until,
                sample->size, sample->speed * sample->seconds);
    }
}

/* A resize holds both its old nodes and its new ones to its end. */
static void end_sample(world *w, int job, double now)
{
    job_state *state = &w->jobs[job];
    state->sample.held = scheduler_held(&w->cluster, job, now);
    state->sample.awaited = scheduler_awaited(&w->cluster);
    state->decision = policy_decide(&state->policy, &state->sample);
    scheduler_want(&w->cluster, job, int_max(state->decision.wanted, state->sample.size), now);
    if (state->decision.size == state->sample.size) {
        begin_sample(w, job, now);
        return;
    }
    state->doing = RESIZING;
    state->until = now + w->resize_cost;
    w->sums.of[RESIZES]++;
}

static void end_job(world *w, int job, double now)
{
    scheduler_want(&w->cluster, job, 0, now);
    const submission *asked = &w->load->jobs[job];
    const allocation *allocated = &w->cluster.jobs[job];
    w->sums.of[asked->system ? WAIT : OTHERS_WAIT] += (allocated->start - asked->arrival) / HOUR;
    if (asked->system) {
        w->sums.of[NODE_HOURS] += allocated->node_seconds / HOUR;
        w->sums.of[SOLUTION] += (now - asked->arrival) / HOUR;
    }
}

static void advance(world *w, int job)
{
    job_state *state = &w->jobs[job];
    const double now = state->until;
    if (state->doing == ENDING) {
        end_job(w, job, now);
    } else if (state->doing == SAMPLING) {
        end_sample(w, job, now);
    } else if (state->doing == RESIZING) {
        state->sample.size = state->decision.size;
        scheduler_want(&w->cluster, job, state->decision.wanted, now);
        begin_sample(w, job, now);
    } else if (w->load->jobs[job].system) {
        begin_sample(w, job, now);
    } else {
        state->doing = ENDING;
        state->until += w->load->jobs[job].duration;
    }
}

/* The running job with the earliest event before `end`, or NOBODY. */
static int earliest(const world *w, double end)
{
    int first = NOBODY;
    for (int i = 0; i < w->cluster.started; i++) {
        const int job = w->cluster.running[i];
        if (w->jobs[job].until < end) {
            end = w->jobs[job].until;
            first = job;
        }
    }
    return first;
}

results simulation_run(const workload *load, policy_settings settings, double resize_cost,
                       FILE *trace)
{
    world *w = memory_alloc(1, sizeof *w);
    w->load = load;
    w->settings = settings;
    w->resize_cost = resize_cost;
    scheduler *cluster = &w->cluster;
    scheduler_start(cluster, trace);
    int arrived = 0;
    for (int pass = 0; arrived < load->count || cluster->queued + cluster->started > 0; pass++) {
        const double now = (double)pass * SCHEDULER_PERIOD;
        for (int job = earliest(w, now); job != NOBODY; job = earliest(w, now)) {
            advance(w, job);
        }
        while (arrived < load->count && load->jobs[arrived].arrival <= now) {
            submit(w, arrived++);
        }
        const int before = cluster->started;
        scheduler_pass(cluster, now);
        for (int i = before; i < cluster->started; i++) {
            w->jobs[cluster->running[i]].until = now + PROLOG;
        }
    }
    results means = w->sums;
    for (int which = 0; which < FIGURES; which++) {
        means.of[which] /= which == OTHERS_WAIT ? int_max(load->count - RUNS, 1) : RUNS;
    }
    memory_free(w);
    return means;
}
