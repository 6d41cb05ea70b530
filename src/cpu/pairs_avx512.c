#define SIMD_WIDTH 16
#include "cpu/simd.h"

#include <immintrin.h>

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return simd_refine_rsqrt(x, _mm512_rsqrt14_ps(x));
}

HOST_DEVICE simd simd_reciprocal(simd x)
{
    return simd_refine_reciprocal(x, _mm512_rcp14_ps(x));
}

HOST_DEVICE simd simd_join(const quad *parts)
{
    const __m512 low = _mm512_insertf32x4(_mm512_castps128_ps512(parts[0]), parts[1], 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(low, parts[2], 2), parts[3], 3);
}

HOST_DEVICE quad simd_part(simd v, int part)
{
    return part == 0   ? _mm512_castps512_ps128(v)
           : part == 1 ? _mm512_extractf32x4_ps(v, 1)
           : part == 2 ? _mm512_extractf32x4_ps(v, 2)
                       : _mm512_extractf32x4_ps(v, 3);
}

HOST_DEVICE void simd_transpose(simd row[4])
{
    const __m512 low[] = {_mm512_unpacklo_ps(row[0], row[1]), _mm512_unpacklo_ps(row[2], row[3])};
    const __m512 high[] = {_mm512_unpackhi_ps(row[0], row[1]), _mm512_unpackhi_ps(row[2], row[3])};
    row[0] = _mm512_shuffle_ps(low[0], low[1], 0x44);
    row[1] = _mm512_shuffle_ps(low[0], low[1], 0xee);
    row[2] = _mm512_shuffle_ps(high[0], high[1], 0x44);
    row[3] = _mm512_shuffle_ps(high[0], high[1], 0xee);
}

HOST_DEVICE simd simd_lookup(const float *table, simd_int index)
{
    return _mm512_i32gather_ps((__m512i)index, table, sizeof(float));
}

HOST_DEVICE unsigned simd_bits(simd_int mask)
{
    return _mm512_movepi32_mask((__m512i)mask);
}

#include "cpu/pairs_kernel.h"

const pair_kernels pair_kernels_avx512 = {"avx512", prune_cluster, cluster_forces};
