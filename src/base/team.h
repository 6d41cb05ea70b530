/* What stage code may ask of the threads around it: atomic updates, the time, and votes and sums
 * over a team. A team is a warp in a kernel and a single thread on a CPU. Every member of a team
 * must reach each team_ call. */
#ifndef SUNDOG_BASE_TEAM_H
#define SUNDOG_BASE_TEAM_H

#include "base/clock.h"
#include "base/exact_sums.h"

#ifdef __CUDACC__

enum { TEAM_SIZE = 32 };
#define TEAM_ALL 0xffffffffU

STAGE_CODE int team_lane(void)
{
    return (int)(threadIdx.x % TEAM_SIZE);
}

/* A bit for each member that says yes. */
STAGE_CODE unsigned team_vote(bool yes)
{
    return __ballot_sync(TEAM_ALL, yes);
}

STAGE_CODE int vote_count(unsigned votes)
{
    return __popc(votes);
}

/* The compiler cannot tell for a pointer that a kernel has loaded, and an atomic update would then
 * test for shared memory and wait for its result. */
template <typename type> STAGE_CODE type *in_global(type *pointer)
{
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* Other threads may be adding to *total as well. */
STAGE_CODE void total_add(double *total, float value)
{
    atomicAdd(in_global(total), (double)value);
}

/* Of the members' values. */
STAGE_CODE float team_total(float value)
{
    UNROLL
    for (int distance = TEAM_SIZE / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(TEAM_ALL, value, distance);
    }
    return value;
}

STAGE_CODE double team_total_wide(double value)
{
    UNROLL
    for (int distance = TEAM_SIZE / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(TEAM_ALL, value, distance);
    }
    return value;
}

STAGE_CODE double team_least_wide(double value)
{
    UNROLL
    for (int distance = TEAM_SIZE / 2; distance > 0; distance /= 2) {
        value = fmin(value, __shfl_xor_sync(TEAM_ALL, value, distance));
    }
    return value;
}

/* Of the values of this member and of those before it. */
STAGE_CODE double team_running_total_wide(double value)
{
    UNROLL
    for (int distance = 1; distance < TEAM_SIZE; distance *= 2) {
        const double earlier = __shfl_up_sync(TEAM_ALL, value, distance);
        value += team_lane() >= distance ? earlier : 0;
    }
    return value;
}

/* After this, each member sees what the others have written to memory. */
STAGE_CODE void team_sync(void)
{
    __syncwarp();
}

STAGE_CODE void point_add(float *point, float value)
{
    atomicAdd(in_global(point), value);
}

/* Raises *most to the largest of the members' values. None may be negative, so that their bits are
 * in the same order. */
STAGE_CODE void team_raise(float *most, float value)
{
    const int bits = __reduce_max_sync(TEAM_ALL, __float_as_int(value));
    if (team_lane() == 0 && bits > __float_as_int(*most)) {
        atomicMax((int *)most, bits);
    }
}

STAGE_CODE void force_add_plain(vec4 *total, vec3 f)
{
#if __CUDA_ARCH__ >= 900
    atomicAdd((float4 *)in_global(total), make_float4(f.x, f.y, f.z, 0));
#else
    atomicAdd(&in_global(total)->x, f.x);
    atomicAdd(&in_global(total)->y, f.y);
    atomicAdd(&in_global(total)->z, f.z);
#endif
}

/* These return what was there before. */
STAGE_CODE int atomic_add(int *target, int value)
{
    return atomicAdd(in_global(target), value);
}

STAGE_CODE int atomic_set_if_zero(int *target, int value_if_zero)
{
    return atomicCAS(target, 0, value_if_zero);
}

STAGE_CODE void atomic_add_wide(uint64_t *target, uint64_t value)
{
    atomicAdd((unsigned long long *)target, (unsigned long long)value);
}

STAGE_CODE uint64_t team_nanoseconds(void)
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

STAGE_CODE void atomic_raise(int *target, int value)
{
    atomicMax(target, value);
}

STAGE_CODE void atomic_raise_wide(uint64_t *target, uint64_t value)
{
    atomicMax((unsigned long long *)target, (unsigned long long)value);
}

STAGE_CODE void atomic_set_bits(uint64_t *target, uint64_t bits)
{
    atomicOr((unsigned long long *)target, (unsigned long long)bits);
}

#else

enum { TEAM_SIZE = 1 };

STAGE_CODE int team_lane(void)
{
    return 0;
}

STAGE_CODE unsigned team_vote(bool yes)
{
    return yes;
}

STAGE_CODE int vote_count(unsigned votes)
{
    return (int)votes;
}

/* On a CPU each thread has totals and forces of its own. */
STAGE_CODE void total_add(double *total, float value)
{
    *total += value;
}

STAGE_CODE float team_total(float value)
{
    return value;
}

STAGE_CODE double team_total_wide(double value)
{
    return value;
}

STAGE_CODE double team_least_wide(double value)
{
    return value;
}

STAGE_CODE double team_running_total_wide(double value)
{
    return value;
}

STAGE_CODE void team_sync(void) {}

STAGE_CODE void point_add(float *point, float value)
{
    *point += value;
}

STAGE_CODE void force_add_plain(vec4 *total, vec3 f)
{
    total->x += f.x;
    total->y += f.y;
    total->z += f.z;
}

// NOLINTBEGIN(readability-non-const-parameter): the built-ins write through these pointers
STAGE_CODE void team_raise(float *most, float value)
{
    float seen = 0;
    __atomic_load(most, &seen, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange(most, &seen, &value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
    }
}

STAGE_CODE int atomic_add(int *target, int value)
{
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

STAGE_CODE int atomic_set_if_zero(int *target, int value_if_zero)
{
    int seen = 0;
    __atomic_compare_exchange_n(target, &seen, value_if_zero, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return seen;
}

STAGE_CODE void atomic_add_wide(uint64_t *target, uint64_t value)
{
    __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

STAGE_CODE uint64_t team_nanoseconds(void)
{
    return (uint64_t)(1e9 * clock_seconds());
}

STAGE_CODE void atomic_raise(int *target, int value)
{
    int seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

STAGE_CODE void atomic_raise_wide(uint64_t *target, uint64_t value)
{
    uint64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

STAGE_CODE void atomic_set_bits(uint64_t *target, uint64_t bits)
{
    __atomic_fetch_or(target, bits, __ATOMIC_RELAXED);
}
// NOLINTEND(readability-non-const-parameter)

#endif

/* Shares the items from `first` to before `end` out among a team's members. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): i is declared here
#define TEAM_FOR(i, first, end) for (int i = (first) + team_lane(); i < (end); i += TEAM_SIZE)

/* How many members before this one said yes. */
STAGE_CODE int vote_rank(unsigned votes)
{
    return vote_count(votes & ((1U << team_lane()) - 1));
}

/* Other threads may be adding to that sum as well. */
STAGE_CODE void sum_add(sum_table sums, int index, float value)
{
    if (!IN_KERNEL || value != 0) {
        total_add(sums_place(sums, index, value), value);
    }
}

/* Adds every member's value. */
STAGE_CODE void team_add(sum_table sums, int index, float value)
{
    value = team_total(value);
    if (team_lane() == 0) {
        sum_add(sums, index, value);
    }
}

STAGE_CODE void team_add_tensor(sum_table sums, int first, const float tensor[TENSOR_SIZE])
{
    UNROLL
    for (int k = 0; k < TENSOR_SIZE; k++) {
        team_add(sums, first + k, tensor[k]);
    }
}

/* The quantum is as for exact_round. On a CPU, only one thread at a time may add to a grid. */
STAGE_CODE void grid_add(float *point, float value, float quantum)
{
    point_add(point, exact_round(value, quantum));
}

STAGE_CODE void force_add_exact(double *forces, int slot, vec3 f)
{
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        total_add(exact_force_at(forces, slot, axis),
                  exact_round(vec3_at(f, axis), EXACT_FORCE_QUANTUM));
    }
}

/* A small force takes one atomic addition and not three. */
STAGE_CODE void force_add_repeatably(force_target to, int slot, vec3 f)
{
    if (slot < to.coarse_slots && vec3_norm2(f) < COARSE_FORCE_LIMIT * COARSE_FORCE_LIMIT) {
        force_add_plain(&to.plain[slot], vec3_of(exact_round(f.x, COARSE_FORCE_QUANTUM),
                                                 exact_round(f.y, COARSE_FORCE_QUANTUM),
                                                 exact_round(f.z, COARSE_FORCE_QUANTUM)));
    } else {
        force_add_exact(to.exact, slot, f);
    }
}

STAGE_CODE void force_add(force_target to, int slot, vec3 f)
{
    if (IN_KERNEL && to.exact) {
        force_add_repeatably(to, slot, f);
    } else {
        force_add_plain(&to.plain[slot], f);
    }
}

#endif
