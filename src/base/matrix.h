/* 3 x 3 matrices in double precision. As a box, or a change of one, a matrix has the box vectors
 * for its rows, and so is lower triangular. */
#ifndef SUNDOG_BASE_MATRIX_H
#define SUNDOG_BASE_MATRIX_H

#include "base/box.h"

typedef struct {
    double m[3][3];
} matrix;

HOST_DEVICE matrix matrix_diagonal(double x, double y, double z)
{
    const matrix out = {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}};
    return out;
}

HOST_DEVICE matrix matrix_of_tensor(const double t[TENSOR_SIZE])
{
    const matrix out = {{{t[XX], t[XY], t[XZ]}, {t[XY], t[YY], t[YZ]}, {t[XZ], t[YZ], t[ZZ]}}};
    return out;
}

HOST_DEVICE matrix matrix_of_box(const periodic_box *box)
{
    const matrix out = {{{box->a.x, box->a.y, box->a.z},
                         {box->b.x, box->b.y, box->b.z},
                         {box->c.x, box->c.y, box->c.z}}};
    return out;
}

HOST_DEVICE vec3 matrix_row(const matrix *a, int row)
{
    return vec3_of((float)a->m[row][0], (float)a->m[row][1], (float)a->m[row][2]);
}

HOST_DEVICE periodic_box box_of_matrix(const matrix *a)
{
    return box_of(matrix_row(a, 0), matrix_row(a, 1), matrix_row(a, 2));
}

/* a + s b */
HOST_DEVICE matrix matrix_add_scaled(matrix a, double s, const matrix *b)
{
    for (int k = 0; k < 9; k++) {
        a.m[k / 3][k % 3] += s * b->m[k / 3][k % 3];
    }
    return a;
}

HOST_DEVICE matrix matrix_product(const matrix *a, const matrix *b)
{
    matrix out = matrix_diagonal(0, 0, 0);
    for (int k = 0; k < 27; k++) {
        out.m[k / 9][k / 3 % 3] += a->m[k / 9][k % 3] * b->m[k % 3][k / 3 % 3];
    }
    return out;
}

/* Of a lower triangular one. */
HOST_DEVICE matrix matrix_inverse(const matrix *a)
{
    matrix out = matrix_diagonal(1 / a->m[0][0], 1 / a->m[1][1], 1 / a->m[2][2]);
    out.m[1][0] = -a->m[1][0] * out.m[0][0] * out.m[1][1];
    out.m[2][1] = -a->m[2][1] * out.m[1][1] * out.m[2][2];
    out.m[2][0] = -(a->m[2][0] * out.m[0][0] + a->m[2][1] * out.m[1][0]) * out.m[2][2];
    return out;
}

/* Adds what lies above the diagonal to its mirror image. To first order that only turns the box,
 * back to its standard orientation. */
HOST_DEVICE matrix matrix_folded(matrix a)
{
    for (int row = 1; row < 3; row++) {
        for (int column = 0; column < row; column++) {
            a.m[row][column] += a.m[column][row];
            a.m[column][row] = 0;
        }
    }
    return a;
}

HOST_DEVICE double matrix_trace(const matrix *a)
{
    return a->m[0][0] + a->m[1][1] + a->m[2][2];
}

/* Whether it has anything below the diagonal. */
HOST_DEVICE bool matrix_shears(const matrix *a)
{
    return a->m[1][0] != 0 || a->m[2][0] != 0 || a->m[2][1] != 0;
}

#endif
