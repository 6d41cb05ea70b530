/* MPI's collective calls have no deadline. A thread gives them one. Only a program that owns the
 * process starts it, since the only way out of such a call is to end the process. */
#ifndef SUNDOG_PARALLEL_WATCHDOG_H
#define SUNDOG_PARALLEL_WATCHDOG_H

#include "base/error.h"

typedef struct watchdog watchdog;

/* Seconds that a rank waits for another: SUNDOG_DEADLINE, or two minutes. Fails if that is not a
 * positive number. */
bool watchdog_read_deadline(double *seconds, error *err);

/* The thread calls `abandon`, which must not return, when a deadline has passed or `is_orphaned`
 * says so. It asks that several times a second. */
watchdog *watchdog_start(int rank, double deadline, bool (*is_orphaned)(void),
                         void (*abandon)(const error *failure), error *err);

/* The rest accept NULL, and do nothing then. */
void watchdog_stop(watchdog *dog);

/* Around a wait for other ranks. `own` may be NULL. If it holds a failure, the others may never
 * come, so the wait is a short one and that failure is reported. */
void watchdog_arm(watchdog *dog, const error *own);
void watchdog_disarm(watchdog *dog);

/* For a job of several runs, which would all end with this process. From now on a rank with a
 * failure of its own waits long enough for its peers to give up on its halo and join it. */
void watchdog_be_patient(watchdog *dog);

#endif
