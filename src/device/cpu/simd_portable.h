/* What simd.h asks for, in plain C on vectors of four. The compiler maps them to SSE2, NEON or
 * scalars. */
#ifndef SUNDOG_DEVICE_CPU_SIMD_PORTABLE_H
#define SUNDOG_DEVICE_CPU_SIMD_PORTABLE_H

#define SIMD_WIDTH 4
#define SIMD_TABLE(name) name##_portable

#include "device/cpu/simd.h"

HOST_DEVICE simd simd_rsqrt(simd x)
{
    return 1.0F / (simd){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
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
    typedef float __attribute__((may_alias)) word; /* the table may hold ints */
    const word *words = table;
    return (simd){words[index[0]], words[index[1]], words[index[2]], words[index[3]]};
}

HOST_DEVICE unsigned simd_bits(simd_int mask)
{
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
}

HOST_DEVICE simd simd_pick(const float *table, simd_int index)
{
    return simd_lookup(table, index);
}

HOST_DEVICE simd simd_min(simd a, simd b)
{
    const simd_int less = a < b;
    return (simd)(((simd_int)a & less) | ((simd_int)b & ~less));
}

HOST_DEVICE simd_int simd_pack(simd_int v, unsigned bits)
{
    int32_t packed[4] = {0};
    for (unsigned k = 0, count = 0; k < 4; count += bits >> k++ & 1) {
        packed[count] = v[k];
    }
    return (simd_int){packed[0], packed[1], packed[2], packed[3]};
}

HOST_DEVICE simd_int simd_pack_back(simd_int v, unsigned bits)
{
    const unsigned mirrored = (bits & 1) << 3 | (bits & 2) << 1 | (bits & 4) >> 1 | bits >> 3;
    const simd_int packed = simd_pack((simd_int){v[3], v[2], v[1], v[0]}, mirrored);
    return (simd_int){packed[3], packed[2], packed[1], packed[0]};
}

#endif
