/* What the protocol needs from a processor, for a CUDA block and for a single host thread. */
#ifndef HALO_PRIMITIVES_H
#define HALO_PRIMITIVES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct __attribute__((aligned(16), may_alias)) {
    float part[4];
} wide_word;

typedef struct __attribute__((may_alias)) {
    float part[1];
} narrow_word;

#ifdef __CUDACC__

#include <cuda/atomic>
#include <cuda/std/chrono>

#define PROTOCOL static __device__ __forceinline__

typedef cuda::atomic_ref<uint64_t, cuda::thread_scope_system> system_flag;

PROTOCOL int worker_index(void)
{
    return (int)threadIdx.x;
}

PROTOCOL int worker_count(void)
{
    return (int)blockDim.x;
}

/* A barrier that hands the first worker's value to all. */
PROTOCOL int workers_share(int value)
{
    __shared__ int shared;
    if (threadIdx.x == 0) {
        shared = value;
    }
    __syncthreads();
    return shared;
}

PROTOCOL void workers_meet(void)
{
    __syncthreads();
}

PROTOCOL uint64_t flag_acquire(uint64_t *flag)
{
    return system_flag(*flag).load(cuda::memory_order_acquire);
}

PROTOCOL void flag_release(uint64_t *flag, uint64_t value)
{
    system_flag(*flag).store(value, cuda::memory_order_release);
}

PROTOCOL uint64_t nanoseconds(void)
{
    using namespace cuda::std::chrono;
    return duration_cast<cuda::std::chrono::nanoseconds>(system_clock::now().time_since_epoch())
        .count();
}

PROTOCOL void worker_pause(void) {}

PROTOCOL void narrow_add(narrow_word *total, narrow_word value)
{
    atomicAdd(total->part, value.part[0]);
}

PROTOCOL void wide_add(wide_word *total, wide_word value)
{
#if __CUDA_ARCH__ >= 900
    atomicAdd((float4 *)total,
              make_float4(value.part[0], value.part[1], value.part[2], value.part[3]));
#else
    for (int k = 0; k < 4; k++) {
        atomicAdd(&total->part[k], value.part[k]);
    }
#endif
}

#else

#include <sched.h>
#include <time.h>

#define PROTOCOL static inline __attribute__((unused))

PROTOCOL int worker_index(void)
{
    return 0;
}

PROTOCOL int worker_count(void)
{
    return 1;
}

PROTOCOL int workers_share(int value)
{
    return value;
}

PROTOCOL void workers_meet(void) {}

PROTOCOL uint64_t flag_acquire(const uint64_t *flag)
{
    return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it
PROTOCOL void flag_release(uint64_t *flag, uint64_t value)
{
    __atomic_store_n(flag, value, __ATOMIC_RELEASE);
}

PROTOCOL uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* The peer may need this very core. */
PROTOCOL void worker_pause(void)
{
    sched_yield();
}

PROTOCOL void narrow_add(narrow_word *total, narrow_word value)
{
    total->part[0] += value.part[0];
}

PROTOCOL void wide_add(wide_word *total, wide_word value)
{
    for (int k = 0; k < 4; k++) {
        total->part[k] += value.part[k];
    }
}

#endif

/* Times a wait that reads the clock often. Starts as {0, 0}. */
typedef struct {
    uint64_t last_reading, waited;
} stopwatch;

/* A long gap between readings means that the job was suspended, and its peers too. */
PROTOCOL uint64_t stopwatch_read(stopwatch *watch)
{
    const uint64_t longest_gap = 1000000000;
    const uint64_t now = nanoseconds();
    const uint64_t gap = watch->last_reading ? now - watch->last_reading : 0;
    watch->last_reading = now;
    watch->waited += gap < longest_gap ? gap : longest_gap;
    return watch->waited;
}

#endif
