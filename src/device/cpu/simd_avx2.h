/* What simd.h asks for, in AVX2. */
#ifndef SUNDOG_DEVICE_CPU_SIMD_AVX2_H
#define SUNDOG_DEVICE_CPU_SIMD_AVX2_H

#define SIMD_WIDTH 8
#define SIMD_TABLE(name) name##_avx2

#include "device/cpu/simd.h"

#include <immintrin.h>

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return simd_refine_rsqrt(x, _mm256_rsqrt_ps(x));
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

HOST_DEVICE simd simd_pick(const float *table, simd_int index)
{
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), (__m256i)index),
                            (__m256)(index << 28));
}

HOST_DEVICE simd simd_min(simd a, simd b)
{
    return _mm256_min_ps(a, b);
}

/* For each mask of eight lanes, the numbers of those that are set, in four bits each. */
#define IS_SET(bits, lane) ((bits) >> (lane)&1U)
#define PLACED(bits, lane)                                                                         \
    (IS_SET(bits, lane) * (lane) << 4 * __builtin_popcount((bits) & ((1U << (lane)) - 1)))
#define ORDER(b)                                                                                   \
    (PLACED(b, 1) | PLACED(b, 2) | PLACED(b, 3) | PLACED(b, 4) | PLACED(b, 5) | PLACED(b, 6) |     \
     PLACED(b, 7))
#define ORDERS_4(b) ORDER(b), ORDER((b) + 1), ORDER((b) + 2), ORDER((b) + 3)
#define ORDERS_16(b) ORDERS_4(b), ORDERS_4((b) + 4), ORDERS_4((b) + 8), ORDERS_4((b) + 12)
#define ORDERS_64(b) ORDERS_16(b), ORDERS_16((b) + 16), ORDERS_16((b) + 32), ORDERS_16((b) + 48)
static const uint32_t orders[256] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U),
                                     ORDERS_64(192U)};

HOST_DEVICE simd_int reorder(simd_int v, uint32_t order)
{
    const simd_unsigned shifts = {0, 4, 8, 12, 16, 20, 24, 28};
    return (simd_int)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)(order >> shifts));
}

HOST_DEVICE simd_int simd_pack(simd_int v, unsigned bits)
{
    return reorder(v, orders[bits]);
}

HOST_DEVICE simd_int simd_pack_back(simd_int v, unsigned bits)
{
    return reorder(v, (uint32_t)((uint64_t)orders[bits] << 4 * (8 - __builtin_popcount(bits))));
}

#endif
