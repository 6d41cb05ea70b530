/* Ewald summation with a prolate function in place of the Gaussian. Of all clouds of charge that
 * end at the cut-off, that one has the least in short waves, so it needs the smallest grid.
 *
 * The cloud's profile is Kaiser's approximation to the prolate function of bandwidth c, less its
 * value at the edge, so that the pairs' force falls to zero there as well as their energy:
 *     psi(x) = I0(c sqrt(1 - x^2)) - 1,  for x = r / rc up to 1.
 * The mesh gives two unit charges the energy Phi(x) / r. Phi is the integral of psi, with Phi(1)
 * = 1. Lengths are in cut-offs here. */
#ifndef SUNDOG_PHYSICS_PROLATE_H
#define SUNDOG_PHYSICS_PROLATE_H

#include "physics/pair_model.h"

/* The bandwidths for which the fits of a pair_model are as good as single precision needs. */
enum { PROLATE_LEAST_BANDWIDTH = 6, PROLATE_MOST_BANDWIDTH = 16, PROLATE_TERMS = 40 };

/* Up to this one, a polynomial for the pairs' force errs by far less than the missing modes do. */
enum { PROLATE_MOST_POLYNOMIAL_BANDWIDTH = 12 };

typedef struct {
    double series[PROLATE_TERMS]; /* of the derivative of Phi, in x^2 */
} prolate_cloud;

prolate_cloud prolate_of(double bandwidth);

/* Phi(x) / x, and minus its derivative over x. */
double prolate_screen(const prolate_cloud *cloud, double x2);
double prolate_screen_force(const prolate_cloud *cloud, double x2);
/* The second derivative of the pairs' energy, just inside the cut-off. */
double prolate_edge_curvature(const prolate_cloud *cloud);
/* The mean of x^2 under psi. */
double prolate_variance(const prolate_cloud *cloud);

/* The cloud's Fourier transform, at the wave number sqrt(k2). */
double prolate_transform(double bandwidth, double k2);
/* Its first zero. The mesh leaves out all wave numbers above that. */
double prolate_band_limit(double bandwidth);
/* The volume integral of the squared error that this leaves in the force between unit charges. */
double prolate_truncation_error(double bandwidth);
/* For a cut-off in nm. */
cloud_spectrum prolate_spectrum(double bandwidth, double cutoff);

#endif
