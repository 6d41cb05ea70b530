#include "formats/xtc_format.h"

enum { MOST_MIXED_RANGE = 0xffffff };

/* The range of each component of a short step, from the shortest on. The format fixes these values,
 * irregular ones included. */
static const uint32_t step_ranges[XTC_MOST_STEP_BITS - XTC_LEAST_STEP_BITS + 1] = {
    8,       10,       12,       16,      20,      25,      32,      40,      50,      64,
    80,      101,      128,      161,     203,     256,     322,     406,     512,     645,
    812,     1024,     1290,     1625,    2048,    2580,    3250,    4096,    5060,    6501,
    8192,    10321,    13003,    16384,   20642,   26007,   32768,   41285,   52015,   65536,
    82570,   104031,   131072,   165140,  208063,  262144,  330280,  416127,  524287,  660561,
    832255,  1048576,  1321122,  1664510, 2097152, 2642245, 3329021, 4194304, 5284491, 6658042,
    8388607, 10568983, 13316085, 16777216};

static int bit_length(uint128 value)
{
    int bits = 0;
    for (; value; value >>= 1) {
        bits++;
    }
    return bits;
}

xtc_packing xtc_full_packing(xtc_point low, xtc_point high)
{
    xtc_packing packing = {0};
    uint32_t *range = packing.range;
    for (int d = 0; d < 3; d++) {
        range[d] = (uint32_t)(high.at[d] - low.at[d]) + 1;
        /* GROMACS writes 32 bits where 31 would do. */
        packing.bits[d] = bit_length(range[d]) == 31 ? 32 : bit_length(range[d]);
    }
    if ((range[0] | range[1] | range[2]) <= MOST_MIXED_RANGE) {
        packing.mixed_bits = bit_length((uint128)range[0] * range[1] * range[2]);
    }
    return packing;
}

xtc_packing xtc_step_packing(int bits)
{
    const uint32_t range = step_ranges[bits - XTC_LEAST_STEP_BITS];
    return (xtc_packing){.range = {range, range, range}, .mixed_bits = bits};
}
