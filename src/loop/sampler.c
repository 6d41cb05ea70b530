#include "loop/sampler.h"

#include "base/clock.h"

static const double look_seconds = 0.02;

static bool reports(const sampler *s)
{
    return s->watcher && s->watcher->take && s->e->ranks->rank == 0;
}

void sampler_begin(sampler *s, int64_t step)
{
    if (reports(s)) {
        run_state done;
        s->e->device->download(s->e->device, &done, s->e->s.state, sizeof done);
        s->watcher->take(&(run_sample){.date = clock_date_seconds(), .step = step});
    }
    s->window = timing_start(step);
}

bool sampler_is_due(const sampler *s)
{
    return reports(s) && clock_seconds() - s->window.start >= s->watcher->sample_seconds;
}

bool sampler_hears_pause(sampler *s)
{
    if (!s->watcher || s->e->ranks->rank != 0 || clock_seconds() < s->next_look) {
        return false;
    }
    const bool asked = s->watcher->asks_to_pause(s->watcher->context);
    s->next_look = asked ? 0 : clock_seconds() + look_seconds;
    return asked;
}

void sampler_take(sampler *s, int64_t step, bool is_last, stop_cause stopped)
{
    if (!s->watcher || !s->watcher->take || s->has_ended) {
        return;
    }
    timing_update(&s->window, step);
    const run_sample sample = {clock_date_seconds(),
                               step,
                               s->window.steps,
                               s->window.seconds,
                               is_last,
                               stopped,
                               timers_read_lap(&s->e->timers, s->e->ranks)};
    s->window = (timing){.first_step = step, .start = s->window.start + s->window.seconds};
    s->has_ended = is_last;
    if (reports(s)) {
        s->watcher->take(&sample);
    }
}
