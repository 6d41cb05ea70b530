/* What simd.h asks for, in AVX-512. */
#ifndef SUNDOG_DEVICE_CPU_SIMD_AVX512_H
#define SUNDOG_DEVICE_CPU_SIMD_AVX512_H

#define SIMD_WIDTH 16
#define SIMD_TABLE(name) name##_avx512

#include "device/cpu/simd.h"

#include <immintrin.h>

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return simd_refine_rsqrt(x, _mm512_rsqrt14_ps(x));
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

HOST_DEVICE simd simd_pick(const float *table, simd_int index)
{
    return _mm512_permutex2var_ps(_mm512_loadu_ps(table), (__m512i)index,
                                  _mm512_loadu_ps(table + 16));
}

HOST_DEVICE simd simd_min(simd a, simd b)
{
    return _mm512_min_ps(a, b);
}

HOST_DEVICE simd_int simd_pack(simd_int v, unsigned bits)
{
    return (simd_int)_mm512_mask_compress_epi32((__m512i)v, (__mmask16)bits, (__m512i)v);
}

HOST_DEVICE simd_int simd_pack_back(simd_int v, unsigned bits)
{
    const __m512i packed = (__m512i)simd_pack(v, bits);
    return (simd_int)_mm512_mask_expand_epi32(
        packed, (__mmask16)(0xffff0000U >> __builtin_popcount(bits)), packed);
}

#endif
