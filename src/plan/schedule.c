#include "plan/schedule.h"

bool schedule_searches(const schedule *steps, int64_t step)
{
    return step == steps->first_search || step_is_due(step, steps->search_interval);
}

bool schedule_writes_energies(const schedule *steps, int64_t step)
{
    return step == steps->last || step_is_due(step, steps->settings->every.energy_file);
}

/* A resumed run's first step is no special one, or it would differ from an uninterrupted run's. */
bool schedule_writes_log(const schedule *steps, int64_t step)
{
    return step == steps->settings->first_step || step == steps->last ||
           step_is_due(step, steps->settings->every.log);
}

unsigned frame_parts_due(const run_settings *settings, int64_t step)
{
    const step_intervals *every = &settings->every;
    return (step_is_due(step, every->positions) ? FRAME_X : 0U) |
           (step_is_due(step, every->velocities) ? FRAME_V : 0U) |
           (step_is_due(step, every->forces) ? FRAME_F : 0U) |
           (step_is_due(step, every->compressed) ? FRAME_COMPRESSED : 0U);
}

static bool takes_snapshot(const schedule *steps, int64_t step)
{
    return frame_parts_due(steps->settings, step) ||
           (step == steps->last && steps->final_structure);
}

step_kind schedule_kind(const schedule *steps, int64_t step)
{
    step_kind kind = 0;
    if (step == steps->first_search || step % steps->search_interval % steps->prune_interval == 0) {
        kind |= STEP_PRUNE;
    }
    if (step_is_due(step, steps->settings->every.energy_sum) ||
        schedule_writes_energies(steps, step) || schedule_writes_log(steps, step)) {
        kind |= STEP_RECORD | STEP_SUMS;
    }
    return takes_snapshot(steps, step) ? kind | STEP_SNAPSHOT : kind;
}
