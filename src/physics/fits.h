/* Cheap stand-ins for smooth functions. */
#ifndef SUNDOG_PHYSICS_FITS_H
#define SUNDOG_PHYSICS_FITS_H

#include "physics/pair_model.h"

typedef struct {
    double (*at)(const void *context, double x);
    const void *context;
} fitted_function;

/* Approximates y_scale f(x_scale x), for x_scale x in (0, range), with a small relative error.
 * f must be smooth and positive there. */
rational rational_fit(fitted_function f, double range, double x_scale, double y_scale);

/* The same for x_scale x in (0, 1), with a small absolute error. It has at most SPECTRUM_TERMS
 * terms, from the constant up. */
void polynomial_fit(fitted_function f, double x_scale, double y_scale, int count, float *terms);

#endif
