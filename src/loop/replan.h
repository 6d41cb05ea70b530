/* Keeps a run's plan in step with what its atoms and its box really do. The first rank decides for
 * all, since the others no longer have the topology. */
#ifndef SUNDOG_LOOP_REPLAN_H
#define SUNDOG_LOOP_REPLAN_H

#include "core/engine.h"

#include <stdio.h>

/* The caller sets the members up to `log`, and leaves the rest zero. */
typedef struct {
    engine *e;
    run_plan *plan; /* the engine's */
    md_system *sys; /* its mesh may change */
    const run_options *options;
    FILE *const *log; /* NULL until it is open; it points to NULL after a failure to write it */

    /* After a fault, the steps before this one are tried again with a search for each. */
    int64_t careful_until;
    bool is_careful;
    double fastest;         /* nm a step, in those */
    bool has_foreign_state; /* from the library's caller, for which the mesh is yet to be judged */
} replanner;

/* What the steps since the last search have left. */
typedef struct {
    const run_state *read; /* fresh from the device, with its motion measured */
    int64_t step;          /* the next to be done */
    bool has_searched;     /* for that step */
    bool is_halted;        /* that search, on any rank */
    bool has_fault;        /* on any rank */
} steps_done;

typedef struct {
    bool must_repeat; /* the steps since the last search, whose output is to be dropped */
    bool is_revised;  /* the plan has changed, and engine_follow_plan is due */
} verdict;

/* Collective. */
bool replan_after_steps(replanner *r, const steps_done *done, verdict *found, error *err);

/* Collective. For a box that has come from another run. Sets *is_revised if the lists do not fit
 * it; engine_follow_plan is then due. */
bool replan_for_box(replanner *r, const periodic_box *box, int64_t step, bool *is_revised,
                    error *err);

/* Collective. For settings with another split of the Coulomb sum. engine_follow_plan is due. */
bool replan_for_mesh(replanner *r, const periodic_box *box, int64_t step, error *err);

/* Collective. For a search whose zones or neighbours would be too many. engine_regrid is due. */
bool replan_domains(replanner *r, const periodic_box *box, int64_t step, error *err);

#endif
