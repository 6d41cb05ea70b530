/* What the protocol needs from a processor: a team is some warps of a block, or one host thread. */
#ifndef HALO_TEAM_H
#define HALO_TEAM_H

#include "course.h"

#ifdef __CUDACC__

#define HALO_UNROLL _Pragma("unroll")

HALO_INLINE unsigned team_member(void)
{
    return threadIdx.x % TEAM_THREADS;
}

HALO_INLINE unsigned team_size(void)
{
    return TEAM_THREADS;
}

/* A barrier that tells all members whether any has `value`. */
HALO_INLINE bool team_any(bool value)
{
    unsigned any;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.or.pred p, %2, %3, p;"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"((unsigned)value), "r"(threadIdx.x / TEAM_THREADS), "r"((int)TEAM_THREADS)
                 : "memory");
    return any;
}

/* A barrier that hands the first member's value to all. */
HALO_INLINE int team_share(int value)
{
    __shared__ int shared[TEAMS_PER_BLOCK];
    if (team_member() == 0) {
        shared[threadIdx.x / TEAM_THREADS] = value;
    }
    team_any(false);
    value = shared[threadIdx.x / TEAM_THREADS];
    team_any(false);
    return value;
}

/* These return the old value. */
#define shared_add(total, value) atomicAdd(total, value)
#define shared_swap(place, value) atomicExch(place, value)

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

HALO_INLINE unsigned team_member(void)
{
    return 0;
}

HALO_INLINE unsigned team_size(void)
{
    return 1;
}

HALO_INLINE bool team_any(bool value)
{
    return value;
}

HALO_INLINE int team_share(int value)
{
    return value;
}

#define shared_add(total, value) shared_swap(total, *(total) + (value))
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

HALO_INLINE bool team_copy_bulk(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return true;
}

#endif

HALO_INLINE void team_meet(void)
{
    team_any(false);
}

#endif
