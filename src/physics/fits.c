#include "physics/fits.h"

#include "base/units.h"

enum { NODES = 64, UNKNOWNS = 2 * RATIONAL_DEGREE + 1, ROUNDS = 6 };

static double column_dot(const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < NODES; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* Least squares by modified Gram-Schmidt. The last column is the right-hand side. */
static void solve(double columns[UNKNOWNS + 1][NODES], double solution[UNKNOWNS])
{
    double upper[UNKNOWNS][UNKNOWNS + 1];
    for (int k = 0; k < UNKNOWNS; k++) {
        const double norm2 = column_dot(columns[k], columns[k]);
        for (int j = k + 1; j <= UNKNOWNS; j++) {
            upper[k][j] = column_dot(columns[k], columns[j]) / norm2;
            for (int i = 0; i < NODES; i++) {
                columns[j][i] -= upper[k][j] * columns[k][i];
            }
        }
    }
    for (int k = UNKNOWNS - 1; k >= 0; k--) {
        solution[k] = upper[k][UNKNOWNS];
        for (int j = k + 1; j < UNKNOWNS; j++) {
            solution[k] -= upper[k][j] * solution[j];
        }
    }
}

/* `c` holds p0 to p5, then q1 to q5, for u in (0, 1). */
static void refine(fitted_function f, double range, double c[UNKNOWNS])
{
    double columns[UNKNOWNS + 1][NODES];
    for (int i = 0; i < NODES; i++) {
        const double u = (1 - cos(PI * (i + 0.5) / NODES)) / 2;
        const double y = f.at(f.context, range * u);
        double q = 1;
        for (int k = 1; k <= RATIONAL_DEGREE; k++) {
            q += c[RATIONAL_DEGREE + k] * pow(u, k);
        }
        columns[0][i] = 1 / (y * q);
        for (int k = 1; k <= RATIONAL_DEGREE; k++) {
            columns[k][i] = pow(u, k) / (y * q);
            columns[RATIONAL_DEGREE + k][i] = -pow(u, k) / q;
        }
        columns[UNKNOWNS][i] = 1 / q;
    }
    solve(columns, c);
}

/* Sanathanan and Koerner's iteration: P(u) - f Q(u) = 0 is linear in the coefficients, and dividing
 * it by f and by the last round's Q makes its residual the relative error. Q(0) is 1. */
rational rational_fit(fitted_function f, double range, double x_scale, double y_scale)
{
    double c[UNKNOWNS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        refine(f, range, c);
    }
    const double u_per_x = x_scale / range;
    const double leading = c[UNKNOWNS - 1] * pow(u_per_x, RATIONAL_DEGREE);
    rational fit;
    for (int k = 0; k <= RATIONAL_DEGREE; k++) {
        const double scale = pow(u_per_x, k) / leading;
        fit.p[k] = (float)(y_scale * c[k] * scale);
        if (k < RATIONAL_DEGREE) {
            fit.q[k] = (float)((k == 0 ? 1 : c[RATIONAL_DEGREE + k]) * scale);
        }
    }
    return fit;
}

/* The polynomial through Chebyshev's points, by way of Newton's divided differences. */
void polynomial_fit(fitted_function f, double x_scale, double y_scale, int count, float *terms)
{
    double u[SPECTRUM_TERMS] = {0};
    double p[SPECTRUM_TERMS] = {0};
    for (int i = 0; i < count; i++) {
        u[i] = (1 - cos(PI * (i + 0.5) / count)) / 2;
        p[i] = f.at(f.context, u[i]);
    }
    for (int k = 1; k < count; k++) {
        for (int i = count - 1; i >= k; i--) {
            p[i] = (p[i] - p[i - 1]) / (u[i] - u[i - k]);
        }
    }
    for (int k = count - 2; k >= 0; k--) {
        for (int i = k; i < count - 1; i++) {
            p[i] -= u[k] * p[i + 1];
        }
    }
    for (int i = 0; i < count; i++) {
        terms[i] = (float)(y_scale * pow(x_scale, i) * p[i]);
    }
}
