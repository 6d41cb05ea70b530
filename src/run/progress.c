#include "run/progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

timing timing_start(int64_t step)
{
    return (timing){.first_step = step, .start = clock_seconds()};
}

void timing_update(timing *clock, int64_t step)
{
    clock->steps = step - clock->first_step;
    clock->seconds = clock_seconds() - clock->start;
}

double timing_ns_per_day(const timing *clock, double dt)
{
    return clock->seconds > 0 ? (double)clock->steps * dt / 1000 * 86400 / clock->seconds : 0;
}

void progress_show(progress_line *line, const schedule *plan, const timing *clock, bool is_last)
{
    const double now = clock->start + clock->seconds;
    if (clock->steps == 0 || (!is_last && now - line->last_shown < 0.2)) {
        return;
    }
    /* Under -multidir the stream has no descriptor, and runs must not overwrite each other's line.
     */
    const bool terminal = isatty(fileno(stderr));
    if (!terminal && !is_last && line->shown && now - line->last_shown < 10) {
        return;
    }
    *line = (progress_line){true, now};
    const int64_t step = clock->first_step + clock->steps - 1;
    fprintf(stderr, "%sstep %" PRId64, terminal ? "\r" : "", step);
    if (plan->last > plan->first && plan->last != ENDLESS) {
        fprintf(stderr, " (%.0f%%), %.0f s left",
                100 * (double)(step - plan->first) / (double)(plan->last - plan->first),
                (double)(plan->last - step) * clock->seconds / (double)clock->steps);
    }
    fprintf(stderr, ", %.1f ns/day%s%s", timing_ns_per_day(clock, plan->settings->dt),
            terminal ? "\033[K" : "", terminal && !is_last ? "" : "\n");
}
