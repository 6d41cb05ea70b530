/* Takes samples of a run for its watcher. Without one it does nothing. */
#ifndef SUNDOG_LOOP_SAMPLER_H
#define SUNDOG_LOOP_SAMPLER_H

#include "base/timing.h"
#include "core/engine.h"
#include "loop/watcher.h"

typedef struct {
    const run_watcher *watcher; /* or NULL */
    engine *e;
    timing window;
    double next_look; /* for a request to pause */
    bool has_ended;
} sampler;

/* Once the first step is enqueued. Waits for it. */
void sampler_begin(sampler *s, int64_t step);

/* These two go by this rank's clock. */
bool sampler_is_due(const sampler *s);
bool sampler_hears_pause(sampler *s);

/* Collective, when the device is idle and all steps before `step` are done. After the last sample
 * it does nothing. */
void sampler_take(sampler *s, int64_t step, bool is_last, stop_cause stopped);

#endif
