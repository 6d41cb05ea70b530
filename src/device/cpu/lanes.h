/* Between atoms in memory and the lanes of vectors, for any instruction set.
 *
 * Formulas with branches are not written for vectors. Instead FOR_LANES calls the scalar ones on
 * arrays of lanes, and the compiler turns that loop into vector code. */
#ifndef SUNDOG_DEVICE_CPU_LANES_H
#define SUNDOG_DEVICE_CPU_LANES_H

#include "base/vec.h"

/* A file named *_simd.c is compiled once for each instruction set. */
#if defined(SIMD_SET_AVX512)
#include "device/cpu/simd_avx512.h"
#elif defined(SIMD_SET_AVX2)
#include "device/cpu/simd_avx2.h"
#else
#include "device/cpu/simd_portable.h"
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): k is declared here
#define FOR_LANES(k)                                                                               \
    NO_UNROLL                                                                                      \
    for (int k = 0; (k) < SIMD_WIDTH; (k)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Loading an array's elements is cheaper than taking them out of the vector that was stored. */
#define KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))

typedef struct ALIGNED(4 * SIMD_WIDTH) {
    float part[4][SIMD_WIDTH];
} vec4_lanes;

HOST_DEVICE float quad_sum(quad q)
{
    return (q[0] + q[1]) + (q[2] + q[3]);
}

/* The sums of three quads, of which the last is repeated. */
HOST_DEVICE quad quad_sums(quad a, quad b, quad c)
{
    const quad ab = (quad){a[0], b[0], a[1], b[1]} + (quad){a[2], b[2], a[3], b[3]};
    const quad cc = c + (quad){c[2], c[3], c[0], c[1]};
    return (quad){ab[0], ab[1], cc[0], cc[0]} + (quad){ab[2], ab[3], cc[1], cc[1]};
}

HOST_DEVICE quad quad_at(const vec4 *v)
{
    return *(const quad *)v;
}

HOST_DEVICE simd simd_where(simd_int mask, simd v)
{
    return (simd)((simd_int)v & mask);
}

HOST_DEVICE simd_int simd_choose(simd_int mask, simd_int yes, simd_int no)
{
    return (yes & mask) | (no & ~mask);
}

/* 0, 1, 2 and so on. */
HOST_DEVICE simd_int simd_lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const loose_simd_int *)numbers;
}

HOST_DEVICE quad simd_fold(simd v)
{
    quad sum = simd_part(v, 0);
    UNROLL
    for (int part = 1; part < SIMD_QUADS; part++) {
        sum += simd_part(v, part);
    }
    return sum;
}

/* x, y, z and w of array[at[lane * stride]]. */
HOST_DEVICE void rows_load(const vec4 *array, const int *at, int stride, simd rows[4])
{
    UNROLL
    for (int k = 0; k < 4; k++) {
        quad parts[SIMD_QUADS];
        UNROLL
        for (int part = 0; part < SIMD_QUADS; part++) {
            parts[part] = quad_at(array + (unsigned)at[(4 * part + k) * stride]);
        }
        rows[k] = simd_join(parts);
    }
    simd_transpose(rows);
}

/* The reverse, which uses the rows up. Lanes may share a place. */
HOST_DEVICE void rows_put(vec4 *array, const int *at, int stride, simd rows[4], bool adds)
{
    simd_transpose(rows);
    UNROLL
    for (int part = 0; part < SIMD_QUADS; part++) {
        UNROLL
        for (int k = 0; k < 4; k++) {
            quad *place = (quad *)(array + (unsigned)at[(4 * part + k) * stride]);
            if (adds) {
                *place += simd_part(rows[k], part);
            } else {
                *place = simd_part(rows[k], part);
            }
        }
    }
}

HOST_DEVICE void lanes_load(const vec4 *array, const int *at, int stride, vec4_lanes *to)
{
    simd rows[4];
    rows_load(array, at, stride, rows);
    UNROLL
    for (int k = 0; k < 4; k++) {
        *(loose_simd *)to->part[k] = rows[k];
    }
}

HOST_DEVICE void lanes_put(vec4 *array, const int *at, int stride, const vec4_lanes *from,
                           bool adds)
{
    simd rows[4];
    UNROLL
    for (int k = 0; k < 4; k++) {
        rows[k] = *(const loose_simd *)from->part[k];
    }
    rows_put(array, at, stride, rows, adds);
}

HOST_DEVICE vec3 lane_xyz(const vec4_lanes *v, int lane)
{
    return vec3_of(v->part[0][lane], v->part[1][lane], v->part[2][lane]);
}

HOST_DEVICE void lane_set_xyz(vec4_lanes *v, int lane, vec3 to)
{
    v->part[0][lane] = to.x;
    v->part[1][lane] = to.y;
    v->part[2][lane] = to.z;
}

#endif
