#include "run/schedule.h"

bool schedule_searches(const schedule *plan, int64_t step)
{
    return step == plan->first_search || step_is_due(step, plan->search_interval);
}

bool schedule_writes_energies(const schedule *plan, int64_t step)
{
    return step == plan->last || step_is_due(step, plan->settings->every.energy_file);
}

/* A resumed run's first step is no special one, or it would differ from an uninterrupted run's. */
bool schedule_writes_log(const schedule *plan, int64_t step)
{
    return step == plan->settings->first_step || step == plan->last ||
           step_is_due(step, plan->settings->every.log);
}

unsigned frame_parts_due(const run_settings *settings, int64_t step)
{
    const step_intervals *every = &settings->every;
    return (step_is_due(step, every->positions) ? FRAME_X : 0U) |
           (step_is_due(step, every->velocities) ? FRAME_V : 0U) |
           (step_is_due(step, every->forces) ? FRAME_F : 0U) |
           (step_is_due(step, every->compressed) ? FRAME_COMPRESSED : 0U);
}

static bool takes_snapshot(const schedule *plan, int64_t step)
{
    return frame_parts_due(plan->settings, step) || (step == plan->last && plan->final_structure);
}

static step_kind coupling_kind(const run_settings *s, int64_t step)
{
    step_kind kind = 0;
    if (settings_have_thermostat(s)) {
        /* One step sums the kinetic energy, and the next one scales the velocities. */
        kind |= step_is_due(step, s->every.thermostat) ? STEP_KINETIC : 0;
        kind |= step_is_due(step - 1, s->every.thermostat) ? STEP_THERMOSTAT : 0;
    }
    if (settings_have_barostat(s) && step_is_due(step, s->every.barostat)) {
        kind |= STEP_BAROSTAT | STEP_SUMS;
    }
    if (settings_use_parrinello_rahman(s) && step_is_due(step - 1, s->every.barostat)) {
        kind |= STEP_PISTON;
    }
    if (settings_stop_drift(s) && step_is_due(step, s->every.com_removal)) {
        kind |= STEP_STOP_DRIFT | STEP_KINETIC;
    }
    return kind;
}

step_kind schedule_kind(const schedule *plan, int64_t step)
{
    step_kind kind = coupling_kind(plan->settings, step);
    if (step == plan->first_search || step % plan->search_interval % plan->prune_interval == 0) {
        kind |= STEP_PRUNE;
    }
    if (step_is_due(step, plan->settings->every.energy_sum) ||
        schedule_writes_energies(plan, step) || schedule_writes_log(plan, step)) {
        kind |= STEP_RECORD | STEP_SUMS;
    }
    return takes_snapshot(plan, step) ? kind | STEP_SNAPSHOT : kind;
}
