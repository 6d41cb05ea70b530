/* The structure factor of a system's charges, by wave number. A crystal has sharp peaks in it, of
 * which an estimate for a liquid knows nothing. */
#ifndef SUNDOG_PLAN_CHARGE_SPECTRUM_H
#define SUNDOG_PLAN_CHARGE_SPECTRUM_H

#include "model/system.h"

enum { SPECTRUM_SHELLS = 1000, SHELLS_PER_UNIT = 20, TENSOR_PARTS = 6 };

/* Lengths are in Coulomb cut-offs. A mode k has the energy 2 pi |S(k)|^2 / V k^2. A shell holds the
 * sum of that times k k^T / k^2, as xx, yy, zz, xy, xz and yz, over the sum of the squared charges.
 * The last shells fade out, since an abrupt end would look like a peak. */
typedef struct {
    float shells[SPECTRUM_SHELLS][TENSOR_PARTS];
    double volume; /* that was sampled */
} charge_spectrum;

static inline double shell_wave_number(int shell)
{
    return (shell + 0.5) / SHELLS_PER_UNIT;
}

enum { SPECTRUM_MOST_PIECES = 16 };

/* A large system is judged by a few pieces of it. */
typedef struct {
    int pieces;   /* at most; but there is one at least */
    int64_t turn; /* each takes other pieces, so that the turns come to cover all of the system */
} spectrum_sample;

/* It needs under 20 MB for any size. Positions that are not finite are passed over. */
void charge_spectrum_measure(const md_system *sys, spectrum_sample sample,
                             charge_spectrum *spectrum);

#endif
