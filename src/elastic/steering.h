/* Chooses the size of each segment: by the policy, by -plan, or for the job's time limit. */
#ifndef SUNDOG_ELASTIC_STEERING_H
#define SUNDOG_ELASTIC_STEERING_H

#include "elastic/supervision.h"

/* Before the first segment. */
void steering_start(supervision *s, resize_reason reason);
/* After each sample of the running segment. */
void steering_take(supervision *s);
/* When a segment is about to begin: the step at which the plan changes its size, or ENDLESS. */
int64_t steering_pause_step(const supervision *s, int size);
/* When one has paused. */
void steering_after_pause(supervision *s);
/* Prepares for a successor once the job's end is near. */
void steering_heed_time_limit(supervision *s);
/* Starts the next segment, in place of any that is getting ready. */
void steering_prepare(supervision *s, int size, resize_reason reason, bool interrupts);

#endif
