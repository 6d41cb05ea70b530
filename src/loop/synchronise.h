/* How the host looks at the device: it has the steps judged, and passes on their output. */
#ifndef SUNDOG_LOOP_SYNCHRONISE_H
#define SUNDOG_LOOP_SYNCHRONISE_H

#include "loop/state.h"

#define NO_STEP INT64_MAX

/* What the ranks tell each other, each as a maximum. */
typedef struct {
    int64_t failed, stop, checkpoint_due, halted, lincs_warnings;
    int64_t half_time_gone, sample_due;
    int64_t minus_fault_step;
    int64_t needed[CAPACITY_KINDS];
} findings;

/* What this rank alone knows of. */
stop_cause loop_find_stop_cause(loop *l);

/* Collective. Waits for the device and reads its state, but judges and passes on nothing. */
bool loop_look(loop *l, findings *found);

/* Gives the schedule those of the plan, or a search in every step after a fault. */
void loop_follow_intervals(loop *l);

/* Collective. */
bool loop_follow_new_plan(loop *l);

/* Collective. Passes on the output that waits, unless a fault has spoilt it. A failure to write
 * stays in `err` until the next synchronisation tells the other ranks. */
bool loop_deliver(loop *l, const findings *found);

/* Collective. Waits for the device. No output leaves it before its steps have been judged. */
bool loop_synchronise(loop *l, findings *found);

#endif
