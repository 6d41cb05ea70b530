/* Whether the conditions that a plan was made for still hold, by what the run has measured, and
 * what to plan for if they do not. These are pure functions. */
#ifndef SUNDOG_PLAN_CONDITIONS_H
#define SUNDOG_PLAN_CONDITIONS_H

#include "plan/plan.h"

/* Of the whole system, over the steps since the last search. */
typedef struct {
    int64_t searched, step; /* the first of those steps, and the next to be done */
    list_motion lists[LIST_LEVELS];
    double kinetic[2];  /* as in motion_state */
    int64_t neighbours; /* as in search_state; negative if they have not been counted */
    int sampled_atoms;
    periodic_box box;
} motion_sample;

/* A bit for each way in which a plan can cease to suit its run. */
enum {
    CHANGE_SPEED = 1,
    CHANGE_CONTRACTION = 2,
    CHANGE_TEMPERATURE = 4,
    CHANGE_DENSITY = 8,
    CHANGE_BOX = 16,
    CHANGE_CALM = 32,
    CHANGE_SPLIT = 64,
};

/* Returns the ways in which the lists may have missed too much, and changes *next so that they
 * would not. Without any, no pair can have reached its core unseen. */
unsigned conditions_raise(const md_system *sys, const run_plan *plan, const motion_sample *seen,
                          plan_conditions *next);

/* At a search whose lists have held. Returns the ways in which the plan no longer fits the box, or
 * has become more careful than it need be, and changes *next to suit. */
unsigned conditions_review(const md_system *sys, const run_plan *plan, const motion_sample *seen,
                           plan_conditions *next);

/* Makes *next allow for atoms that have moved so many nm in a step. */
void conditions_allow_speed(double speed, plan_conditions *next);

#endif
