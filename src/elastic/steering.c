#include "elastic/steering.h"

#include "base/clock.h"
#include "elastic/notice.h"
#include "elastic/recovery.h"
#include "elastic/size_plan.h"

/* Kept free before the time limit, for the last steps and their checkpoint. */
static const double margin_seconds = 60;
static const double margin_resizes = 5;
static const double most_margin_share = 0.25;

static bool follows_plan(const supervision *s)
{
    return s->options->plan_length > 0;
}

static int planned_size(const supervision *s, int64_t step)
{
    return size_plan_at(s->options, s->at.origin, step);
}

void steering_prepare(supervision *s, int size, resize_reason reason, bool interrupts)
{
    error failure = {0};
    segment_close(&s->next);
    s->next_interrupts = interrupts;
    if (!segment_start(&s->next, s->nodes, s->options, size, reason, &failure)) {
        recovery_give_up(s, &failure);
    }
}

void steering_start(supervision *s, resize_reason reason)
{
    const elastic_options *o = s->options;
    const int first = o->start > 0 ? o->start : o->bounds.least;
    const int wanted =
        follows_plan(s) ? planned_size(s, s->at.step) : int_max(first, s->nodes->own);
    s->goal = (policy_decision){wanted, wanted, reason};
}

int64_t steering_pause_step(const supervision *s, int size)
{
    if (!follows_plan(s) || s->nodes->needs_successor || elastic_has_set(s->options)) {
        return ENDLESS;
    }
    const int64_t change = size_plan_next_change(s->options, s->at.origin, s->at.step);
    /* Nodes for a growth are queued for only then, and the run goes on meanwhile. */
    const int certain = s->nodes->queue_successor ? int_max(size, s->nodes->own) : s->nodes->held;
    const int after = planned_size(s, change);
    return change < s->at.last_step && after <= certain && after != size ? change : ENDLESS;
}

void steering_after_pause(supervision *s)
{
    if (follows_plan(s)) {
        const int wanted = planned_size(s, s->at.step);
        s->goal = (policy_decision){wanted, wanted, REASON_PLAN};
        if (s->next.size != int_min(wanted, s->nodes->held)) {
            segment_close(&s->next);
        }
    }
}

static policy_decision decide(supervision *s, int held)
{
    const run_sample *sample = &s->running.latest;
    const int size = s->running.size;
    if (follows_plan(s)) {
        const int wanted = planned_size(s, sample->step);
        return (policy_decision){wanted <= held ? wanted : size, wanted, REASON_PLAN};
    }
    const bool ends = s->at.last_step != ENDLESS;
    policy_sample known = {.size = size,
                           .seconds = sample->seconds,
                           .speed = (double)sample->steps / sample->seconds,
                           .efficiency = sample->efficiency.communication,
                           .steps_left = ends ? (double)(s->at.last_step - sample->step) : INFINITY,
                           .resize_cost = s->resize_cost,
                           .held = held,
                           .awaited = s->nodes->awaited};
    if (s->running.is_set) {
        const set_sample *of_set = &s->running.latest_of_set;
        known.speed = of_set->atom_steps / sample->seconds;
        known.steps_left = of_set->atom_steps_left;
        known.set = &of_set->load;
        known.ranks_per_node = s->nodes->ranks_per_node;
    }
    return policy_decide(&s->policy, &known);
}

static void steer_in_place(supervision *s)
{
    /* Nodes that cannot be given back are paid for anyway. */
    policy_settings *limits = &s->policy.settings;
    limits->least = int_min(int_max(limits->least, s->nodes->own), limits->most);
    s->goal = decide(s, s->nodes->held);
    if (s->goal.size != s->running.size || s->goal.reason == REASON_REBALANCE) {
        steering_prepare(s, s->goal.size, s->goal.reason, true);
    }
}

static void hand_over(supervision *s, resize_reason reason)
{
    s->then = INTENT_HAND_OVER;
    s->successor_reason = reason;
    segment_close(&s->next);
}

/* A smaller successor is a decision that is still being carried out. */
static void steer_by_successor(supervision *s)
{
    launcher *nodes = s->nodes;
    const int size = s->running.size;
    if (nodes->successor_size == 0 || nodes->successor_size > size || follows_plan(s)) {
        s->goal = decide(s, int_max(size, nodes->successor_is_due ? nodes->successor_size : 0));
        /* The next srun would wait for this one, so the ranks cannot get ready beside it. */
        if (s->goal.reason == REASON_REBALANCE) {
            segment_ask(&s->running, CONTROL_PAUSE);
        }
    }
    const int wanted = s->goal.size < size ? s->goal.size : s->goal.wanted;
    error refusal = {0};
    if (wanted == nodes->successor_size) {
        if (nodes->successor_is_due && s->goal.size == wanted) {
            hand_over(s, s->goal.reason);
        }
    } else if (nodes->queue_successor(nodes, wanted == size ? 0 : wanted, false, &refusal)) {
        return;
    } else if (follows_plan(s)) {
        recovery_give_up(s, &refusal);
    } else {
        notice("%s; it stays on %d", refusal.text, size);
        *(wanted > size ? &s->policy.settings.most : &s->policy.settings.least) = size;
    }
}

void steering_take(supervision *s)
{
    const run_sample *sample = &s->running.latest;
    if (s->then != INTENT_GO_ON || sample->is_last || s->running.is_asked_to_end ||
        (s->next.size > 0 && s->next_interrupts)) {
        return;
    }
    if (s->running.samples == 1) {
        if (s->pause_step != ENDLESS) {
            steering_prepare(s, planned_size(s, s->pause_step), REASON_PLAN, false);
        }
    } else if (s->nodes->needs_successor) {
        steer_by_successor(s);
    } else {
        steer_in_place(s);
    }
}

void steering_heed_time_limit(supervision *s)
{
    launcher *nodes = s->nodes;
    const double margin = fmin(margin_seconds + margin_resizes * s->resize_cost,
                               most_margin_share * nodes->time_limit);
    if (s->then != INTENT_GO_ON || clock_seconds() < nodes->end - margin) {
        return;
    }
    if (s->last_good_size > 0) {
        hand_over(s, REASON_TIME_LIMIT);
        return;
    }
    error failure = {0};
    error_set(&failure, STATUS_FAILED, "the job's time has run out before its first step");
    recovery_give_up(s, &failure);
}
