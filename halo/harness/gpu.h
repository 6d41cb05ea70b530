/* The harness's calls to CUDA. gpu_absent.c stands in for them in a build without it. */
#ifndef HALO_HARNESS_GPU_H
#define HALO_HARNESS_GPU_H

#include "state.h"

typedef struct {
    void (*take)(int rank_on_node); /* makes its device the current one */
    void (*start)(harness *h, int rank_on_node);
    void *(*alloc)(size_t bytes);
    void (*release)(void *memory);
    void (*copy)(const harness *h, void *to, const void *from, size_t bytes);
    void (*wait)(const harness *h);
    void (*order)(const harness *h, halo_stream first, halo_stream then);
    void (*work)(const harness *h, double seconds);
    void (*record)(const harness *h, recording *work);
    void (*replay)(const harness *h, void *graph);
    void (*forget)(void *graph);
} gpu_calls;

#ifdef __cplusplus
extern "C" const gpu_calls gpu;
#else
extern const gpu_calls gpu;
#endif

#endif
