/* Vectors of SIMD_WIDTH floats, which the including file defines along with these:
 *
 *   simd_rsqrt              to single precision
 *   simd_join, simd_part    between a vector and its groups of four lanes
 *   simd_transpose          a 4 x 4 transpose within each such group of four vectors
 *   simd_lookup             table[index] in each lane
 *   simd_pick               the same, for indices below two vectors
 *   simd_min
 *   simd_bits               a bit for each lane of a comparison
 *   simd_pack               moves the lanes that have a bit to the front
 *   simd_pack_back          or to the back */
#ifndef SUNDOG_DEVICE_CPU_SIMD_H
#define SUNDOG_DEVICE_CPU_SIMD_H

#include "base/portable.h"

typedef float quad __attribute__((vector_size(16), may_alias));
typedef float loose_quad __attribute__((vector_size(16), may_alias, aligned(4)));

enum { SIMD_QUADS = SIMD_WIDTH / 4 };

typedef float simd __attribute__((vector_size(4 * SIMD_WIDTH)));
typedef int32_t simd_int __attribute__((vector_size(4 * SIMD_WIDTH)));
typedef uint32_t simd_unsigned __attribute__((vector_size(4 * SIMD_WIDTH)));
/* For loads and stores at any element of an array. */
typedef float loose_simd __attribute__((vector_size(4 * SIMD_WIDTH), may_alias, aligned(4)));
typedef int32_t loose_simd_int __attribute__((vector_size(4 * SIMD_WIDTH), may_alias, aligned(4)));

/* One round of Newton's method doubles the digits of an estimate. */
HOST_DEVICE simd simd_refine_rsqrt(simd x, simd estimate)
{
    return (x * estimate * estimate - 3.0F) * (estimate * -0.5F);
}

#endif
