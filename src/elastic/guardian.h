/* Sees that no job outlives its supervisor. A guardian is a process beside it, which cancels them
 * when it ends in any way. In case the two die together, the guardian also beats a pulse in a
 * shared file, and an expander that misses it cancels them all. */
#ifndef SUNDOG_ELASTIC_GUARDIAN_H
#define SUNDOG_ELASTIC_GUARDIAN_H

#include "elastic/process.h"

typedef struct {
    pid_t process;
    int pipe;
} guardian;

/* For the expanders of that job. `pulse` is an absolute path. */
bool guardian_start(guardian *g, const char *job, const char *pulse, error *err);
/* Which further job to cancel; "" for none. */
void guardian_note_successor(const guardian *g, const char *number);
/* Waits until it has cancelled them. */
void guardian_dismiss(guardian *g);

/* The guardian's process. */
void guardian_serve(const char *job, const char *pulse);
/* An expander's job. Its node is held until this returns. */
void guardian_hold_node(const char *job, const char *pulse, double deadline);

#endif
