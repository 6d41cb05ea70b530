#define SIMD_WIDTH 8
#include "cpu/simd.h"

#include <immintrin.h>

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return simd_refine_rsqrt(x, _mm256_rsqrt_ps(x));
}

HOST_DEVICE simd simd_reciprocal(simd x)
{
    return simd_refine_reciprocal(x, _mm256_rcp_ps(x));
}

HOST_DEVICE simd simd_join(const quad *parts)
{
    return _mm256_set_m128(parts[1], parts[0]);
}

HOST_DEVICE quad simd_part(simd v, int part)
{
    return part == 0 ? _mm256_castps256_ps128(v) : _mm256_extractf128_ps(v, 1);
}

HOST_DEVICE void simd_transpose(simd row[4])
{
    const __m256 low[] = {_mm256_unpacklo_ps(row[0], row[1]), _mm256_unpacklo_ps(row[2], row[3])};
    const __m256 high[] = {_mm256_unpackhi_ps(row[0], row[1]), _mm256_unpackhi_ps(row[2], row[3])};
    row[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
    row[1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
    row[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
    row[3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
}

HOST_DEVICE simd simd_lookup(const float *table, simd_int index)
{
    return _mm256_i32gather_ps(table, (__m256i)index, sizeof(float));
}

HOST_DEVICE unsigned simd_bits(simd_int mask)
{
    return (unsigned)_mm256_movemask_ps((__m256)mask);
}

#include "cpu/pairs_kernel.h"

const pair_kernels pair_kernels_avx2 = {"avx2", prune_cluster, cluster_forces};
