/* A cache of CUDA graphs, one for each key of a work_recipe. */
#ifndef SUNDOG_CUDA_GRAPHS_H
#define SUNDOG_CUDA_GRAPHS_H

#include "stages/backend.h"

#include <cuda_runtime_api.h>

enum { MOST_GRAPHS = 256 };

/* Starts as {0}. */
typedef struct {
    int count;
    unsigned keys[MOST_GRAPHS];
    cudaGraphExec_t graphs[MOST_GRAPHS];
} graph_cache;

/* Captures the recipe if its key is new, and launches its graph. When the cache is full, the recipe
 * enqueues its work directly. */
cudaError_t graph_cache_launch(graph_cache *cache, cudaStream_t stream, work_recipe recipe,
                               void *argument, unsigned key);

void graph_cache_clear(graph_cache *cache);

#endif
