/* The size of the reference histogram, which sets how much an update changes the bias. In the
 * initial stage it stays until the samples have covered the grid, and then grows by a factor. In
 * the final stage it grows with the samples (Lindahl, Lidmar and Hess, J. Chem. Phys. 141, 044110,
 * 2014). */
#ifndef SUNDOG_FORCES_AWH_GROWTH_H
#define SUNDOG_FORCES_AWH_GROWTH_H

#include "forces/awh/arguments.h"

typedef struct {
    bool is_covered, is_equilibrated;
} grid_findings;

/* The initial stage ends when growing again would give new samples less weight than they had at
 * the covering before. Returns the events. */
HOST_DEVICE int growth_note_covering(const bias_rules *rules, awh_progress *progress,
                                     bool is_equilibrated)
{
    int events = 0;
    if (progress->awaits_equilibration != 0 && !is_equilibrated) {
        events = progress->has_told_of_waiting != 0 ? 0 : EVENT_WAITS;
        progress->has_told_of_waiting = 1;
        return events;
    }
    events = progress->awaits_equilibration != 0 ? EVENT_EQUILIBRATED : 0;
    progress->awaits_equilibration = 0;
    const double gain = progress->log_weight - progress->covered_log_weight;
    if (gain < 0) {
        return events;
    }
    const double intake = rules->update_weight * rules->growth_share;
    progress->covered_log_weight = progress->log_weight;
    if (gain > log(rules->growth_factor / (1 + intake / progress->size))) {
        progress->size *= rules->growth_factor;
        return events | EVENT_COVERED;
    }
    progress->is_initial = 0;
    return events | EVENT_COVERED | EVENT_FINAL_STAGE;
}

/* Takes the progress through one update. The histograms take up its samples, and are then scaled to
 * the new size. Returns the events. */
HOST_DEVICE int growth_advance(const bias_rules *rules, grid_findings found, awh_progress *progress,
                               update_plan *plan)
{
    const double before = progress->size;
    const double intake = rules->update_weight * rules->growth_share;
    const bool was_initial = progress->is_initial != 0;
    const int events = was_initial && found.is_covered
                           ? growth_note_covering(rules, progress, found.is_equilibrated)
                           : 0;
    progress->size += was_initial ? 0 : intake;
    progress->updates += 1;
    plan->reference_scale = progress->size / (before + intake);
    plan->log_histogram_scale = log(progress->size / (before + rules->update_weight));
    progress->log_weight -= log(plan->reference_scale);
    plan->ends_covering = (events & EVENT_COVERED) != 0;
    plan->sets_target =
        rules->target != AWH_TARGET_CONSTANT || (rules->metric_limit > 0 && !was_initial);
    plan->follows_metric =
        plan->sets_target && rules->metric_limit > 0 && progress->is_initial == 0;
    return events;
}

#endif
