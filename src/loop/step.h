/* The order of the stages in a step, written once for both back ends. These calls are collective,
 * and on a GPU they only enqueue. */
#ifndef SUNDOG_LOOP_STEP_H
#define SUNDOG_LOOP_STEP_H

#include "loop/stepper.h"

enum { MOST_PLAIN_STEPS = 63 };

/* One step of this kind, then `plain` ordinary ones. The first after a search must prune. */
void stepper_enqueue(stepper *s, step_kind kind, int plain);

/* One step with the stepper's module on the host, which waits for the device to reach it. The step
 * is left undone if this fails. */
bool stepper_enqueue_hosted(stepper *s, hosted_step *step, error *err);

/* Afterwards the state's `search` says whether it fitted. regrow_after_search must follow. */
void stepper_search(stepper *s);

#endif
