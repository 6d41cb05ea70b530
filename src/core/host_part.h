/* For a module whose forces come from code on the host. Each step is then cut in two after
 * HOOK_FORCES, so all streams must have joined the main one by then, and the host enqueues what it
 * likes before and between the two graphs. No kernel ever waits for the host.
 *
 * The calls are collective, and the ranks fail together. */
#ifndef SUNDOG_CORE_HOST_PART_H
#define SUNDOG_CORE_HOST_PART_H

#include "core/engine.h"

/* A step of dynamics comes again if it is repeated, and may come with STEP_EVALUATES before. */
typedef struct {
    int64_t step;
    step_kind kind;
    bool is_last;
    bool follows_checkpoint; /* that holds the state before this step */

    /* before_forces sets this to find the engine's `totals` in after_forces, as far as the forces
     * have summed them. `kind` then gets STEP_SUMS. */
    bool needs_totals;
    /* after_forces may set these; the last only on the first rank. */
    bool is_void; /* it has left the step out, for a fault or failed lists that the engine will find
                   */
    bool asks_to_stop;
    const char *warning;
} hosted_step;

typedef struct {
    /* The run's own files are open, so nothing refuses it any more. */
    bool (*start)(void *self, engine *e, error *err);
    /* The main stream's work so far leaves the positions of this step. An integrator that moved
     * them at HOOK_BEFORE_FORCES would need a third graph. */
    bool (*before_forces)(void *self, engine *e, hosted_step *step, error *err);
    /* The other forces are enqueued, and may still be under way. */
    bool (*after_forces)(void *self, engine *e, hosted_step *step, error *err);
    /* What the host has of the steps before this one must reach the disk first. */
    bool (*before_checkpoint)(void *self, engine *e, int64_t step, error *err);
    /* The run has ended without a failure. Evaluations may follow. */
    bool (*finish)(void *self, engine *e, error *err);
} host_part;

#endif
