/* What the library's own kernels need from a processor, beyond halo_wire.h. On the host, the
 * calling thread is the one block. */
#ifndef HALO_BLOCK_H
#define HALO_BLOCK_H

#include "device_schedule.h"

#ifdef __CUDACC__

#define HALO_UNROLL _Pragma("unroll")

/* Loads that a thread makes before it uses any, to hide their latency. */
enum { WORDS_IN_FLIGHT = 4 };

/* Whether a block looks for consecutive entries in a list, to move them together. */
enum { SEEKS_RUNS = false };

HALO_INLINE unsigned block_member(void)
{
    return threadIdx.x;
}

HALO_INLINE unsigned block_size(void)
{
    return blockDim.x;
}

/* A barrier that hands the first member's value to all. Another must come before the next use. */
HALO_INLINE int block_share(int value)
{
    __shared__ int shared;
    if (threadIdx.x == 0) {
        shared = value;
    }
    __syncthreads();
    return shared;
}

/* For a flag that only this device reads, whose fence is much cheaper. */
HALO_INLINE void flag_release_locally(uint64_t *flag, uint64_t value)
{
    asm volatile("st.release.gpu.u64 [%0], %1;" ::"l"(flag), "l"(value) : "memory");
}

/* These return the old value. */
#define shared_add(total, value) atomicAdd(total, value)
#define shared_swap(place, value) atomicExch(place, value)
#define shared_count(count, last) atomicInc(count, last) /* 0 follows the last */

HALO_INLINE void shared_add_floats(float *total, float a, float b, float c, float d)
{
#if __CUDA_ARCH__ >= 900
    atomicAdd((float4 *)total, make_float4(a, b, c, d));
#else
    atomicAdd(total, a);
    atomicAdd(total + 1, b);
    atomicAdd(total + 2, c);
    atomicAdd(total + 3, d);
#endif
}

#include "bulk.cuh"

#else

#include <string.h>

#define HALO_UNROLL _Pragma("GCC unroll 4")

enum { WORDS_IN_FLIGHT = 1, SEEKS_RUNS = true };

HALO_INLINE unsigned block_member(void)
{
    return 0;
}

HALO_INLINE unsigned block_size(void)
{
    return 1;
}

HALO_INLINE int block_share(int value)
{
    return value;
}

HALO_INLINE void flag_release_locally(uint64_t *flag, uint64_t value)
{
    halo_flag_release(flag, value);
}

#define shared_add(total, value) shared_swap(total, *(total) + (value))
#define shared_count(count, last) shared_swap(count, *(count) < (last) ? *(count) + 1 : 0)
#define shared_swap(place, value)                                                                  \
    __extension__({                                                                                \
        const __typeof__(*(place)) old = *(place);                                                 \
        *(place) = (value);                                                                        \
        old;                                                                                       \
    })

HALO_INLINE void shared_add_floats(float *total, float a, float b, float c, float d)
{
    total[0] += a;
    total[1] += b;
    total[2] += c;
    total[3] += d;
}

HALO_INLINE bool block_copy_bulk(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return true;
}

#endif

/* A barrier that tells all members whether any has `value`. */
HALO_INLINE bool block_any(bool value)
{
    return !halo_block_all(!value);
}

HALO_INLINE void block_meet(void)
{
    halo_block_all(true);
}

#endif
