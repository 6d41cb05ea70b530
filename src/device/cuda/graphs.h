/* A cache of CUDA graphs, one for each key of a graph_recipe. */
#ifndef SUNDOG_DEVICE_CUDA_GRAPHS_H
#define SUNDOG_DEVICE_CUDA_GRAPHS_H

#include "base/memory.h"
#include "device/backend.h"

#include <cuda_runtime_api.h>

typedef struct cached_graph {
    uint64_t key;
    cudaGraphExec_t ready;
    struct cached_graph *next;
} cached_graph;

/* Starts as {0}. It holds as many as the run has kinds of step. */
typedef struct {
    arena pool;
    cached_graph *first;
} graph_cache;

/* Captures the recipe if its key is new, and launches its graph. */
cudaError_t graph_cache_launch(graph_cache *cache, cudaStream_t stream, graph_recipe recipe,
                               void *argument, uint64_t key);
void graph_cache_clear(graph_cache *cache);

#endif
