/* Sees that no job outlives its supervisor. A reaper is a process beside it, which cancels them
 * when it ends in any way. In case the two die together, the reaper also writes a heartbeat to a
 * shared file, and an expander that misses it cancels them all. */
#ifndef SUNDOG_ELASTIC_REAPER_H
#define SUNDOG_ELASTIC_REAPER_H

#include "elastic/process.h"

typedef struct {
    pid_t process;
    int pipe;
} reaper;

/* For the expanders of that job. `heartbeat` is an absolute path. */
bool reaper_start(reaper *r, const char *job, const char *heartbeat, error *err);
/* Which further job to cancel; "" for none. */
void reaper_note_successor(const reaper *r, const char *number);
/* Waits until it has cancelled them. */
void reaper_finish(reaper *r);

/* The reaper's process. */
void reaper_run(const char *job, const char *heartbeat);
/* An expander's job. Its node is held until this returns. */
void reaper_hold_node(const char *job, const char *heartbeat, double deadline);

#endif
