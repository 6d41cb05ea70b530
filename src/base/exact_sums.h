/* Sums that do not depend on the order of their terms, which a GPU's atomic additions leave open.
 *
 * A sum of multiples of one power of two, the quantum, is exact for as long as the quanta can be
 * counted in its significand. Beyond that it rounds like any other sum, so it stays right and only
 * its last bit may vary. Integers would wrap there, and have no NaN. */
#ifndef SUNDOG_BASE_EXACT_SUMS_H
#define SUNDOG_BASE_EXACT_SUMS_H

#include "base/vec.h"

#include <string.h>

/* A multiple of the quantum that is within half a quantum, or one unit in the last place, of
 * `value`. The quantum is a power of two, or 0 to leave the value as it is. */
HOST_DEVICE float exact_round(float value, float quantum)
{
    const float shift = copysignf(0x1p23F * quantum, value);
    return (value + shift) - shift;
}

/* The finest with which sums of floats are exact up to `most`. */
static inline float exact_quantum_for(float most)
{
    int exponent = 0;
    frexpf(most, &exponent);
    return ldexpf(1, exponent - 24);
}

/* Forces are summed in doubles, which is exact up to 2^27 kJ/mol/nm. The moves of virtual sites, in
 * nm, take the same way and need so fine a quantum. */
#define EXACT_FORCE_QUANTUM 0x1p-26F

/* Forces below the limit may be summed in floats instead. That is exact unless 32 of them, all at
 * the limit, pull one atom the same way. The quantum is finer than rounding the positions is. */
#define COARSE_FORCE_QUANTUM 0x1p-10F
#define COARSE_FORCE_LIMIT 0x1p9F

/* The doubles are stored in runs of x, of y and of z, so that neighbouring slots share sectors of
 * memory.
 */
enum { EXACT_FORCE_RUN = 8 };

HOST_DEVICE double *exact_force_at(double *forces, int slot, int axis)
{
    const unsigned in_run = (unsigned)slot % EXACT_FORCE_RUN;
    return forces + (3 * (size_t)((unsigned)slot - in_run) + in_run) +
           (ptrdiff_t)axis * EXACT_FORCE_RUN;
}

HOST_DEVICE vec3 exact_force(double *forces, int slot)
{
    return vec3_of((float)*exact_force_at(forces, slot, 0), (float)*exact_force_at(forces, slot, 1),
                   (float)*exact_force_at(forces, slot, 2));
}

HOST_DEVICE void exact_force_clear(double *forces, int slot)
{
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        *exact_force_at(forces, slot, axis) = 0;
    }
}

/* Where forces are added: to the exact sums if there are any, which is only ever on a GPU. */
typedef struct {
    vec4 *plain;
    double *exact;
    int coarse_slots; /* whose small forces may be summed in `plain`; the halo reduces only `exact`
                       */
} force_target;

/* For a stage that adds to each slot once, and has no other beside it. */
HOST_DEVICE force_target plain_forces(vec4 *f)
{
    const force_target to = {f, NULL, 0};
    return to;
}

/* Energies and the like have no natural scale, so they are not rounded but sorted into bins by
 * their exponents. The floats of one bin span 31 bits, so a double sums 2^22 of them exactly. */
enum { EXACT_SUM_BINS = 32, EXACT_SUM_COPIES = 4 };

/* Many sums, in a row for each bin and copy. The copies keep threads from meeting in one place. */
typedef struct {
    double *values;
    int stride;       /* of the rows */
    int copies, bins; /* there is 1 bin, or both are as above */
} sum_table;

/* The same table, numbered from the sum `first`. */
HOST_DEVICE sum_table sums_from(sum_table sums, int first)
{
    sums.values += first;
    return sums;
}

/* The same table, for adding to that copy. */
HOST_DEVICE sum_table sums_copy(sum_table sums, int copy)
{
    return sums_from(sums, copy * sums.stride);
}

HOST_DEVICE double *sums_at(sum_table sums, int index, int row)
{
    return sums.values + (row * sums.stride + index);
}

/* Where `value` is to be added. */
HOST_DEVICE double *sums_place(sum_table sums, int index, float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int bin = (int)(bits >> 26) & (sums.bins - 1);
    return sums_at(sums, index, bin * sums.copies);
}

/* A bin's copies come first, since their sum is exact whichever copy a term went to. */
HOST_DEVICE double sums_add_rows(sum_table sums, int index, int bins, int copies)
{
    double total = 0;
    UNROLL_BY_4
    for (int bin = 0; bin < bins; bin++) {
        double of_bin = 0;
        for (int copy = 0; copy < copies; copy++) {
            of_bin += *sums_at(sums, index, bin * copies + copy);
        }
        total += of_bin;
    }
    return total;
}

/* With constants a thread can load many rows at once. */
HOST_DEVICE double sums_total(sum_table sums, int index)
{
    return sums.bins > 1 ? sums_add_rows(sums, index, EXACT_SUM_BINS, EXACT_SUM_COPIES)
                         : sums_add_rows(sums, index, 1, sums.copies);
}

/* The same, and clears the sum. */
HOST_DEVICE double sums_take(sum_table sums, int index)
{
    const double total = sums_total(sums, index);
    for (int row = 0; row < sums.bins * sums.copies; row++) {
        *sums_at(sums, index, row) = 0;
    }
    return total;
}

#endif
