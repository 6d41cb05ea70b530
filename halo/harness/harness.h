/* What the tests and the benchmark need from either kind of memory. Any failure ends the job. */
#ifndef HALO_HARNESS_H
#define HALO_HARNESS_H

#include <halo.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    halo_memory memory;
    int rank, ranks;
    halo_stream stream, side; /* the second has the higher priority */
    void *event;
} harness;

/* Starts MPI, and for "gpu" takes one of the node's devices. */
harness harness_start(const char *memory);
void harness_stop(harness *h);

/* Prints the message, and ends the job with this exit status. */
__attribute__((noreturn, format(printf, 2, 3))) void harness_fail(int status, const char *format,
                                                                  ...);
/* Fails with the library's text unless the status is HALO_OK. */
void harness_check(halo_status status);

void *harness_host_alloc(size_t count, size_t size);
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

/* Work on the stream that can be done again and again: a CUDA graph, where there can be one. */
typedef struct {
    void (*enqueue)(void *argument);
    void *argument;
    void *graph;
    int kernels; /* in the graph */
} recording;

recording harness_record(const harness *h, const halo_context *context, void (*enqueue)(void *),
                         void *argument);
void harness_replay(const harness *h, const recording *work);
void harness_forget(recording *work);

#ifdef __cplusplus
}
#endif

#endif
