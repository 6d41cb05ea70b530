/* New vectors for a box that has been sheared. Subtracting one box vector from a later one, a flip,
 * leaves the periodic lattice as it is, so no atom has to move. */
#ifndef SUNDOG_BASE_LATTICE_H
#define SUNDOG_BASE_LATTICE_H

#include "base/matrix.h"

/* Off-diagonal elements, as shares of the edge along their axis. GROMACS flips a box at the first,
 * and its tools give up on periodic images just beyond the second. */
#define SKEW_TO_FLIP 0.5005
#define SKEW_TO_WRITE 0.502

/* Whole numbers. In terms of the present vectors, the earlier ones are a, b + ba a and
 * c + ca a + cb b. */
typedef struct {
    double ba, ca, cb;
} box_flips;

/* Returns how often the vector `from` was subtracted from the vector `row`. */
HOST_DEVICE double lattice_flip(matrix *box, int row, int from, double most_skew)
{
    const double skew = box->m[row][from] / box->m[from][from];
    const double count = fabs(skew) > most_skew ? rint(skew) : 0;
    for (int axis = 0; axis <= from; axis++) {
        box->m[row][axis] -= count * box->m[from][axis];
    }
    return count;
}

/* Brings the box back to its reduced form, and adds what that took to *flips. */
HOST_DEVICE void lattice_reduce(matrix *box, double most_skew, box_flips *flips)
{
    flips->cb += lattice_flip(box, 2, 1, most_skew);
    flips->ca += lattice_flip(box, 2, 0, most_skew);
    const double ba = lattice_flip(box, 1, 0, most_skew);
    flips->ba += ba;
    flips->ca += flips->cb * ba;
}

HOST_DEVICE periodic_box lattice_reduced(const periodic_box *box, double most_skew)
{
    matrix vectors = matrix_of_box(box);
    box_flips flips = {0, 0, 0};
    lattice_reduce(&vectors, most_skew, &flips);
    return box_of_matrix(&vectors);
}

/* For a box whose history is not known: the flips that make it most like the earlier one. */
HOST_DEVICE box_flips lattice_guess_flips(const periodic_box *earlier, const periodic_box *box)
{
    box_flips flips;
    flips.ba = rintf(earlier->b.x * earlier->inverse.x - box->b.x * box->inverse.x);
    flips.cb = rintf(earlier->c.y * earlier->inverse.y - box->c.y * box->inverse.y);
    flips.ca =
        rint(earlier->c.x * earlier->inverse.x - (box->c.x + flips.cb * box->b.x) * box->inverse.x);
    return flips;
}

/* Fractions of the earlier vectors, as fractions of the present ones. */
HOST_DEVICE vec3 lattice_fractions(const box_flips *flips, vec3 earlier)
{
    return vec3_of(earlier.x + (float)flips->ba * earlier.y + (float)flips->ca * earlier.z,
                   earlier.y + (float)flips->cb * earlier.z, earlier.z);
}

/* The largest share of its length that any vector loses as the box goes from one shape to the
 * other. It is Gershgorin's bound for the strain. */
HOST_DEVICE float lattice_contraction(const periodic_box *from, const periodic_box *to)
{
    const vec3 x = box_combine(to, box_fractions(from, vec3_of(1, 0, 0)));
    const vec3 y = box_combine(to, box_fractions(from, vec3_of(0, 1, 0)));
    const vec3 z = box_combine(to, box_fractions(from, vec3_of(0, 0, 1)));
    const vec3 shear = vec3_of(fabsf(y.x) / 2, fabsf(z.x) / 2, fabsf(z.y) / 2);
    return 1 - float_min(x.x - shear.x - shear.y,
                         float_min(y.y - shear.x - shear.z, z.z - shear.y - shear.z));
}

#endif
