/* What the tests and the benchmark need from either kind of memory. Any failure ends the job. */
#ifndef HALO_HARNESS_H
#define HALO_HARNESS_H

#include "fatal.h"
#include "state.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts MPI, and for "gpu" takes one of the node's devices. */
harness harness_start(const char *memory);
void harness_stop(harness *h);
/* Makes the harness's device the current one of another thread. */
void harness_adopt_thread(const harness *h);

/* Zeroed, in the harness's kind of memory. */
void *harness_alloc(const harness *h, size_t bytes);
void harness_free(const harness *h, void *memory);
/* In either direction, after the work on the stream. Complete on return. */
void harness_copy(const harness *h, void *to, const void *from, size_t bytes);
/* Sleeps until the stream is idle. */
void harness_wait(const harness *h);
/* Later work on `then` follows the work so far on `first`. */
void harness_order(const harness *h, halo_stream first, halo_stream then);
/* Keeps the processor busy for about so long, without touching memory. */
void harness_work(const harness *h, double seconds);

recording harness_record(const harness *h, const halo_context *context, void (*enqueue)(void *),
                         void *argument);
void harness_replay(const harness *h, const recording *work);
void harness_forget(recording *work);

#ifdef __cplusplus
}
#endif

#endif
