/* A thread that saves frames and checkpoints, in the order in which they were posted, while the
 * steps go on. */
#ifndef SUNDOG_OUTPUT_WRITER_H
#define SUNDOG_OUTPUT_WRITER_H

#include "base/error.h"

typedef struct writer writer;

/* Room for a checkpoint and the frames around it. */
enum { WRITER_QUEUE_LENGTH = 4 };

/* Is called once, and releases `work`. If `failure` is set already, that is all it does. */
typedef void (*writer_job)(void *work, error *failure);

/* Within a memory_guard, whose owner gets the jobs' memory too. NULL on failure. */
writer *writer_start(error *err);

/* Waits if the queue is full. Returns the job's number, which counts from 1. */
int64_t writer_post(writer *w, writer_job job, void *work);
int64_t writer_last_job(const writer *w);
bool writer_has_done(writer *w, int64_t number);

/* Whether every job so far has worked. */
bool writer_check(writer *w, error *err);

/* Finishes the jobs, and frees `w`, which may be NULL. */
bool writer_stop(writer *w, error *err);

#endif
