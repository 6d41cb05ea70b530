#include "loop/searches.h"

#include "loop/regrow.h"
#include "loop/step.h"
#include "loop/synchronise.h"
#include "search/search.h"

void loop_stop_early(loop *l, int64_t last, stop_cause cause)
{
    l->result.stopped = cause;
    l->steps.last = last;
    l->steps.final_structure = false;
    l->steps.final_checkpoint = true;
}

bool loop_may_checkpoint(const loop *l)
{
    return l->checkpoints && l->step > l->steps.first && l->step >= l->frontier;
}

bool loop_keeps_in_step(const loop *l)
{
    return l->options->replica && l->checkpoints && l->result.stopped != STOP_PLUMED;
}

bool loop_write_checkpoint(loop *l, bool at_search)
{
    const module *host = l->stepper->on_host;
    const bool is_common = loop_keeps_in_step(l);
    l->agreed_checkpoint = -1;
    return (!is_common || meeting_await_checkpoints(l->checkpoints, l->err)) &&
           (!host || host->type->on_host->before_checkpoint(host->self, l->e, l->step, l->err)) &&
           checkpoints_write(l->checkpoints, &l->state, at_search, l->err) &&
           (!is_common || l->step < l->steps.last ||
            meeting_await_checkpoints(l->checkpoints, l->err));
}

/* Must come before the search grows any buffer, which would clear the kept atoms. */
static bool checkpoint_at_search(loop *l, const findings *found)
{
    const bool is_alone = !l->options->replica;
    const bool is_due = is_alone ? found->checkpoint_due : l->step == l->agreed_checkpoint;
    if (is_alone && loop_may_checkpoint(l) && found->stop != STOP_NONE && l->step < l->steps.last) {
        loop_stop_early(l, l->step, (stop_cause)found->stop);
    }
    const int64_t left = l->steps.last - l->step;
    if (loop_may_checkpoint(l) && (found->sample_due || left == 0)) {
        sampler_take(&l->samples, l->step, left == 0, l->result.stopped);
    }
    const bool precedes_final = l->steps.final_checkpoint && left < l->steps.search_interval;
    const bool precedes_pause = l->pause_step - l->step < l->steps.search_interval;
    const bool precedes_meeting =
        !is_alone && MEETING_INTERVAL - l->step % MEETING_INTERVAL < l->steps.search_interval;
    if (((precedes_final && left > 0) || precedes_pause || precedes_meeting) &&
        l->options->reproducible && !checkpoints_note_search(l->checkpoints, &l->state, l->err)) {
        return false;
    }
    return !loop_may_checkpoint(l) || !(is_due || (precedes_final && left == 0)) ||
           loop_write_checkpoint(l, true);
}

bool loop_checkpoint_after_search(loop *l)
{
    findings found;
    l->defers_checkpoint = false;
    search_pack(l->e);
    return loop_look(l, &found) && checkpoint_at_search(l, &found);
}

bool loop_checkpoint_between_searches(loop *l)
{
    findings found;
    search_pack(l->e);
    if (!loop_synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    sampler_take(&l->samples, l->step, l->step == l->steps.last, l->result.stopped);
    return loop_write_checkpoint(l, false);
}

/* Repeats a search that has been made until it fits, and is the plan's. */
static bool complete_search(loop *l, findings *found)
{
    for (bool again = true; again;) {
        const search_outcome outcome = {&l->state, l->step, found->halted, found->needed};
        if (l->has_new_plan ? !loop_follow_new_plan(l)
                            : !regrow_after_search(l->replanner, &outcome, &again, l->err)) {
            return false;
        }
        if (again) {
            stepper_search(l->stepper);
            if (!loop_look(l, found) || !loop_deliver(l, found)) {
                return false;
            }
        }
    }
    loop_follow_intervals(l);
    return true;
}

bool loop_search(loop *l)
{
    findings found;
    const bool keeps_atoms = l->checkpoints && l->e->atoms_placed && !l->defers_checkpoint;
    stepper_search(l->stepper);
    if (!loop_synchronise(l, &found)) {
        return false;
    }
    if (l->has_gone_back) {
        return true;
    }
    l->result.searches++;
    if ((keeps_atoms && !checkpoint_at_search(l, &found)) || !complete_search(l, &found)) {
        return false;
    }
    if (found.half_time_gone && l->options->reset_halfway && l->reset_step > l->step &&
        l->step >= l->frontier) {
        l->reset_step = l->step;
    }
    return true;
}
