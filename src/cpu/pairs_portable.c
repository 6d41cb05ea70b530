/* Plain C on vectors of four, which the compiler maps to SSE2, NEON or scalars. */
#define SIMD_WIDTH 4
#include "cpu/simd.h"

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return 1.0F / (simd){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

HOST_DEVICE simd simd_reciprocal(simd x)
{
    return 1.0F / x;
}

HOST_DEVICE simd simd_join(const quad *parts)
{
    return parts[0];
}

HOST_DEVICE quad simd_part(simd v, int part)
{
    (void)part;
    return v;
}

HOST_DEVICE void simd_transpose(simd row[4])
{
    const simd old[] = {row[0], row[1], row[2], row[3]};
    UNROLL
    for (int k = 0; k < 4; k++) {
        row[k] = (simd){old[0][k], old[1][k], old[2][k], old[3][k]};
    }
}

HOST_DEVICE simd simd_lookup(const float *table, simd_int index)
{
    return (simd){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

HOST_DEVICE unsigned simd_bits(simd_int mask)
{
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
}

#include "cpu/pairs_kernel.h"

const pair_kernels pair_kernels_portable = {"portable", prune_cluster, cluster_forces};
