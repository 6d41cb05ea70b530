#include "gpu.h"

#include "fatal.h"

#include <stdlib.h>

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        harness_fail(1, "CUDA failed: %s", cudaGetErrorString(result));
    }
}

static __global__ void spin(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

static void work(const harness *h, double seconds)
{
    const double nominal_hertz = 1.7e9;
    spin<<<8, 256, 0, (cudaStream_t)h->stream>>>((long long)(seconds * nominal_hertz));
    check(cudaGetLastError());
}

static void take(int rank_on_node)
{
    int devices = 0;
    check(cudaGetDeviceCount(&devices));
    check(cudaSetDevice(rank_on_node % devices));
}

static void start(harness *h, int rank_on_node)
{
    int lowest = 0;
    int highest = 0;
    take(rank_on_node);
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    check(cudaStreamCreateWithPriority((cudaStream_t *)&h->stream, cudaStreamNonBlocking, lowest));
    check(cudaStreamCreateWithPriority((cudaStream_t *)&h->side, cudaStreamNonBlocking, highest));
    check(cudaEventCreateWithFlags((cudaEvent_t *)&h->event,
                                   cudaEventDisableTiming | cudaEventBlockingSync));
    work(h, 0); /* loads the kernel */
}

static void *alloc(size_t bytes)
{
    void *memory = NULL;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemset(memory, 0, bytes));
    check(cudaStreamSynchronize(NULL));
    return memory;
}

static void release(void *memory)
{
    check(cudaFree(memory));
}

static void copy(const harness *h, void *to, const void *from, size_t bytes)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, (cudaStream_t)h->stream));
    check(cudaStreamSynchronize((cudaStream_t)h->stream));
}

static void wait(const harness *h)
{
    check(cudaEventRecord((cudaEvent_t)h->event, (cudaStream_t)h->stream));
    check(cudaEventSynchronize((cudaEvent_t)h->event));
}

static void order(const harness *, halo_stream first, halo_stream then)
{
    cudaEvent_t event;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaEventRecord(event, (cudaStream_t)first));
    check(cudaStreamWaitEvent((cudaStream_t)then, event));
    check(cudaEventDestroy(event));
}

static int count_kernels(cudaGraph_t graph)
{
    size_t count = 0;
    check(cudaGraphGetNodes(graph, NULL, &count));
    cudaGraphNode_t *nodes = (cudaGraphNode_t *)harness_host_alloc(count, sizeof *nodes);
    check(cudaGraphGetNodes(graph, nodes, &count));
    int kernels = 0;
    for (size_t i = 0; i < count; i++) {
        /* The runtime has no name for the type of a stream operation, and reports an error. */
        cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
        kernels +=
            cudaGraphNodeGetType(nodes[i], &type) == cudaSuccess && type == cudaGraphNodeTypeKernel;
    }
    cudaGetLastError();
    free(nodes);
    return kernels;
}

static void record(const harness *h, recording *work)
{
    cudaGraph_t graph;
    check(cudaStreamBeginCapture((cudaStream_t)h->stream, cudaStreamCaptureModeGlobal));
    work->enqueue(work->argument);
    check(cudaStreamEndCapture((cudaStream_t)h->stream, &graph));
    check(cudaGraphInstantiateWithFlags((cudaGraphExec_t *)&work->graph, graph,
                                        cudaGraphInstantiateFlagUseNodePriority));
    work->kernels = count_kernels(graph);
    check(cudaGraphDestroy(graph));
}

static void replay(const harness *h, void *graph)
{
    check(cudaGraphLaunch((cudaGraphExec_t)graph, (cudaStream_t)h->stream));
}

static void forget(void *graph)
{
    check(cudaGraphExecDestroy((cudaGraphExec_t)graph));
}

extern "C" const gpu_calls gpu = {take,  start, alloc,  release, copy,  wait,
                                  order, work,  record, replay,  forget};
