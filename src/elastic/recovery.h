/* What the supervisor does when a segment fails, cannot start, or loses a node. */
#ifndef SUNDOG_ELASTIC_RECOVERY_H
#define SUNDOG_ELASTIC_RECOVERY_H

#include "elastic/supervision.h"

/* Asks the launcher what is at hand, and drops the segments that have lost a node. */
void recovery_survey(supervision *s);
void recovery_after_run(supervision *s, const error *failure);
void recovery_after_launch(supervision *s, const error *failure);
/* Ends the run with that failure, after a checkpoint if a segment is running. */
void recovery_give_up(supervision *s, const error *failure);

#endif
