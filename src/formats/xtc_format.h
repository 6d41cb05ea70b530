/* What the writer and the reader of .xtc files share.
 *
 * A frame holds positions as integers, in runs. A run is one atom in full, then up to eight atoms
 * as short steps from the atom before. The full atom is the run's second: readers swap the first
 * two, which suits water. After the full atom, a set bit announces a code of five bits: three times
 * the number of steps, plus 0, 1 or 2 to make the steps of later runs a bit shorter, the same or a
 * bit longer. Without a code, a run has as many steps as the last. */
#ifndef SUNDOG_FORMATS_XTC_FORMAT_H
#define SUNDOG_FORMATS_XTC_FORMAT_H

#include "base/portable.h"

enum {
    XTC_MAGIC = 1995,
    XTC_LARGE_MAGIC = 2023, /* its byte count has 64 bits */
    XTC_MOST_PLAIN_ATOMS = 9,
    XTC_MOST_STEPS = 8,
    XTC_RUN_CODE_BITS = 5,
    XTC_LEAST_STEP_BITS = 9,
    XTC_MOST_STEP_BITS = 72,
};

__extension__ typedef unsigned __int128 uint128;

typedef struct {
    int at[3];
} xtc_point;

/* How three digits are stored: as one number of `mixed_bits` bits, from its lowest byte up, or if
 * that is 0, each apart. */
typedef struct {
    uint32_t range[3];
    int mixed_bits;
    int bits[3];
} xtc_packing;

/* For a full atom, whose digits count from `low`. No component may span 2^31 values or more. */
xtc_packing xtc_full_packing(xtc_point low, xtc_point high);

/* For a short step of that many bits, whose digits count from minus half their range. */
xtc_packing xtc_step_packing(int bits);

/* The atom of a run that step k leads to. They are stored in the order 1, 0, 2, 3 ... */
static inline int xtc_step_end(int k)
{
    return k == 0 ? 0 : k + 1;
}

#endif
