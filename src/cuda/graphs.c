#include "cuda/graphs.h"

static cudaError_t capture(cudaStream_t stream, work_recipe recipe, void *argument, unsigned key,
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

cudaError_t graph_cache_launch(graph_cache *cache, cudaStream_t stream, work_recipe recipe,
                               void *argument, unsigned key)
{
    int at = 0;
    while (at < cache->count && cache->keys[at] != key) {
        at++;
    }
    if (at == MOST_GRAPHS) {
        recipe(argument, key);
        return cudaSuccess;
    }
    if (at == cache->count) {
        const cudaError_t result = capture(stream, recipe, argument, key, &cache->graphs[at]);
        if (result != cudaSuccess) {
            return result;
        }
        cache->keys[cache->count++] = key;
    }
    return cudaGraphLaunch(cache->graphs[at], stream);
}

void graph_cache_clear(graph_cache *cache)
{
    while (cache->count > 0) {
        cudaGraphExecDestroy(cache->graphs[--cache->count]);
    }
}
