#include "crowd.h"

#include "halo_wire.h"
#include "harness.h"

enum { FREE_MULTIPROCESSORS = 4, MOST_MULTIPROCESSORS = 1024 };

typedef struct {
    int may_leave, gave_up;
    int has_come[MOST_MULTIPROCESSORS];
} crowd_flags;

static __global__ void crowd_kernel(volatile crowd_flags *flags)
{
    const uint64_t patience = 5000000000;
    halo_stopwatch watch = {0, 0};
    flags->has_come[blockIdx.x] = 1;
    while (!flags->may_leave && !flags->gave_up) {
        if (halo_stopwatch_read(&watch) > patience) {
            flags->gave_up = 1;
        }
        __nanosleep(100000);
    }
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        harness_fail(1, "the crowd failed");
    }
}

/* A block takes all the shared memory of its multiprocessor. */
extern "C" bool crowd_during(void (*work)(const void *), const void *argument)
{
    int device = 0;
    cudaDeviceProp gpu;
    cudaStream_t stream = NULL;
    volatile crowd_flags *flags = NULL;
    check(cudaGetDevice(&device));
    check(cudaGetDeviceProperties(&gpu, device));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaHostAlloc((void **)&flags, sizeof *flags, cudaHostAllocMapped));
    memset((void *)flags, 0, sizeof *flags);
    const int blocks = gpu.multiProcessorCount - FREE_MULTIPROCESSORS;
    const int bytes = (int)gpu.sharedMemPerBlockOptin;
    check(cudaFuncSetAttribute(crowd_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    crowd_kernel<<<blocks, 1, bytes, stream>>>(flags);
    check(cudaGetLastError());
    for (int block = 0; block < blocks;) {
        block += flags->has_come[block];
    }
    work(argument);
    const bool has_stayed = !flags->gave_up;
    flags->may_leave = 1;
    check(cudaStreamSynchronize(stream));
    check(cudaStreamDestroy(stream));
    check(cudaFreeHost((void *)flags));
    return has_stayed;
}
