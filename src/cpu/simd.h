/* Vectors of SIMD_WIDTH floats, which the including file defines along with these:
 *
 *   simd_rsqrt, simd_reciprocal    to single precision
 *   simd_join, simd_part           between a vector and its groups of four lanes
 *   simd_transpose                 a 4 x 4 transpose within each such group of four vectors
 *   simd_lookup                    table[index] in each lane
 *   simd_bits                      a bit for each lane of a comparison */
#ifndef SUNDOG_CPU_SIMD_H
#define SUNDOG_CPU_SIMD_H

#include "base/portable.h"

typedef float quad __attribute__((vector_size(16), may_alias));
typedef float loose_quad __attribute__((vector_size(16), may_alias, aligned(4)));

HOST_DEVICE float quad_sum(quad q)
{
    return (q[0] + q[1]) + (q[2] + q[3]);
}

#ifdef SIMD_WIDTH
enum { SIMD_QUADS = SIMD_WIDTH / 4 };

typedef float simd __attribute__((vector_size(4 * SIMD_WIDTH)));
typedef int32_t simd_int __attribute__((vector_size(4 * SIMD_WIDTH)));

HOST_DEVICE simd simd_where(simd_int mask, simd v)
{
    return (simd)((simd_int)v & mask);
}

/* One round of Newton's method doubles the digits of an estimate. */
HOST_DEVICE simd simd_refine_rsqrt(simd x, simd estimate)
{
    return (x * estimate * estimate - 3.0F) * (estimate * -0.5F);
}

HOST_DEVICE simd simd_refine_reciprocal(simd x, simd estimate)
{
    return estimate * (2.0F - x * estimate);
}
#endif

#endif
