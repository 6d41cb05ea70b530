#include "device/cuda/graphs.h"

static cudaError_t capture(cudaStream_t stream, graph_recipe recipe, void *argument, uint64_t key,
                           cudaGraphExec_t *ready)
{
    cudaError_t result = cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    if (result != cudaSuccess) {
        return result;
    }
    recipe(argument, key);
    cudaGraph_t graph = NULL;
    result = cudaStreamEndCapture(stream, &graph);
    if (result == cudaSuccess) {
        result =
            cudaGraphInstantiateWithFlags(ready, graph, cudaGraphInstantiateFlagUseNodePriority);
        cudaGraphDestroy(graph);
    }
    return result;
}

cudaError_t graph_cache_launch(graph_cache *cache, cudaStream_t stream, graph_recipe recipe,
                               void *argument, uint64_t key)
{
    cached_graph *graph = cache->first;
    while (graph && graph->key != key) {
        graph = graph->next;
    }
    if (!graph) {
        graph = ARENA_NEW(&cache->pool, cached_graph, 1);
        *graph = (cached_graph){key, .next = cache->first};
        const cudaError_t result = capture(stream, recipe, argument, key, &graph->ready);
        if (result != cudaSuccess) {
            return result;
        }
        cache->first = graph;
    }
    return cudaGraphLaunch(graph->ready, stream);
}

void graph_cache_clear(graph_cache *cache)
{
    for (; cache->first; cache->first = cache->first->next) {
        cudaGraphExecDestroy(cache->first->ready);
    }
    arena_free(&cache->pool);
}
