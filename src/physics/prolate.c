#include "physics/prolate.h"

#include "base/units.h"
#include "physics/fits.h"

/* Of psi, from 0 to 1. */
static double integral(double c)
{
    return sinh(c) / c - 1;
}

/* psi is the sum of (c^2 (1 - x^2) / 4)^n / n!^2 over n from 1. */
prolate_cloud prolate_of(double bandwidth)
{
    prolate_cloud cloud = {{0}};
    double factor = 1 / integral(bandwidth);
    for (int n = 1; n < PROLATE_TERMS; n++) {
        factor *= bandwidth * bandwidth / (4.0 * n * n);
        double term = factor;
        for (int k = 0; k <= n; k++) {
            cloud.series[k] += term;
            term *= (double)(k - n) / (k + 1);
        }
    }
    return cloud;
}

double prolate_screen(const prolate_cloud *cloud, double x2)
{
    double sum = 0;
    for (int k = PROLATE_TERMS - 1; k >= 0; k--) {
        sum = sum * x2 + cloud->series[k] / (2 * k + 1);
    }
    return sum;
}

double prolate_screen_force(const prolate_cloud *cloud, double x2)
{
    double sum = 0;
    for (int k = PROLATE_TERMS - 1; k >= 1; k--) {
        sum = sum * x2 - cloud->series[k] * 2 * k / (2 * k + 1);
    }
    return sum;
}

double prolate_edge_curvature(const prolate_cloud *cloud)
{
    double sum = 0;
    for (int k = 1; k < PROLATE_TERMS; k++) {
        sum -= 2 * k * cloud->series[k];
    }
    return sum;
}

double prolate_variance(const prolate_cloud *cloud)
{
    double sum = 0;
    for (int k = 0; k < PROLATE_TERMS; k++) {
        sum += cloud->series[k] / (2 * k + 3);
    }
    return sum;
}

/* sin(y) / y, as a function of y^2, which may be negative. */
static double sinc_of_square(double y2)
{
    const double y = sqrt(fabs(y2));
    return y == 0 ? 1 : (y2 > 0 ? sin(y) : sinh(y)) / y;
}

double prolate_transform(double bandwidth, double k2)
{
    return (sinc_of_square(k2 - bandwidth * bandwidth) - sinc_of_square(k2)) / integral(bandwidth);
}

double prolate_band_limit(double bandwidth)
{
    const double step = 0.05;
    double low = bandwidth;
    while (prolate_transform(bandwidth, pow(low + step, 2)) > 0) {
        low += step;
    }
    double high = low + step;
    for (int i = 0; i < 45; i++) {
        const double middle = (low + high) / 2;
        *(prolate_transform(bandwidth, middle * middle) > 0 ? &low : &high) = middle;
    }
    return low;
}

/* By Parseval's theorem. The transform falls as 1/k^2, so the range holds all but a per cent. */
double prolate_truncation_error(double bandwidth)
{
    const int points = 400;
    const double step = 0.25;
    const double limit = prolate_band_limit(bandwidth);
    double sum = 0;
    for (int i = 0; i < points; i++) {
        sum += pow(prolate_transform(bandwidth, pow(limit + (i + 0.5) * step, 2)), 2);
    }
    return 8 * sum * step;
}

static double spectrum_shape(const void *bandwidth, double u)
{
    const double c = *(const double *)bandwidth;
    return prolate_transform(c, pow(prolate_band_limit(c), 2) * (1 - u)) / u;
}

cloud_spectrum prolate_spectrum(double bandwidth, double cutoff)
{
    const double limit2 = pow(prolate_band_limit(bandwidth), 2);
    cloud_spectrum spectrum = {.inverse_limit2 = (float)(pow(2 * PI * cutoff, 2) / limit2)};
    polynomial_fit((fitted_function){spectrum_shape, &bandwidth}, 1, 1, SPECTRUM_TERMS, spectrum.p);
    return spectrum;
}
