#ifndef SUNDOG_PHYSICS_RATIONAL_FIT_H
#define SUNDOG_PHYSICS_RATIONAL_FIT_H

#include "physics/pair_model.h"

/* Approximates y_scale f(x_scale x), for x_scale x in (0, range), with a small relative error.
 * f must be smooth and positive there. */
rational rational_fit(double (*f)(double), double range, double x_scale, double y_scale);

#endif
