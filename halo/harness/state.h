/* What the harness shares with its calls to CUDA. */
#ifndef HALO_HARNESS_STATE_H
#define HALO_HARNESS_STATE_H

#include <halo.h>

typedef struct {
    halo_memory memory;
    int rank, ranks;
    halo_stream stream, side; /* the second has the higher priority */
    void *event;
} harness;

/* Work on the stream that can be done again and again: a CUDA graph, where there can be one. */
typedef struct {
    void (*enqueue)(void *argument);
    void *argument;
    void *graph;
    int kernels; /* in the graph */
} recording;

#endif
