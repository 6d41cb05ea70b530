/* Vectors in double precision, for centres of many atoms. */
#ifndef SUNDOG_BASE_WIDE_VEC_H
#define SUNDOG_BASE_WIDE_VEC_H

#include "base/box.h"

typedef struct {
    double x, y, z;
} wide_vec;

HOST_DEVICE wide_vec wide_of(double x, double y, double z)
{
    const wide_vec out = {x, y, z};
    return out;
}

HOST_DEVICE wide_vec wide_from(vec3 v)
{
    return wide_of(v.x, v.y, v.z);
}

HOST_DEVICE wide_vec wide_load(const double *v)
{
    return wide_of(v[0], v[1], v[2]);
}

HOST_DEVICE vec3 wide_rounded(wide_vec v)
{
    return vec3_of((float)v.x, (float)v.y, (float)v.z);
}

HOST_DEVICE double wide_at(wide_vec v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

HOST_DEVICE wide_vec wide_scale(double s, wide_vec v)
{
    return wide_of(s * v.x, s * v.y, s * v.z);
}

/* a + s b */
HOST_DEVICE wide_vec wide_add_scaled(wide_vec a, double s, wide_vec b)
{
    return wide_of(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);
}

HOST_DEVICE wide_vec wide_sub(wide_vec a, wide_vec b)
{
    return wide_add_scaled(a, -1, b);
}

/* Element by element. */
HOST_DEVICE wide_vec wide_times(wide_vec a, wide_vec b)
{
    return wide_of(a.x * b.x, a.y * b.y, a.z * b.z);
}

HOST_DEVICE double wide_dot(wide_vec a, wide_vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

HOST_DEVICE double wide_norm(wide_vec v)
{
    return sqrt(wide_dot(v, v));
}

/* Zero along the axes that have no bit in `axes`. */
HOST_DEVICE wide_vec wide_along(unsigned axes, wide_vec v)
{
    return wide_of(axes & 1 ? v.x : 0, axes & 2 ? v.y : 0, axes & 4 ? v.z : 0);
}

/* The image of x that is nearest to `to`. Its bits depend on `to` only through that choice. */
HOST_DEVICE wide_vec wide_nearest_image(const periodic_box *box, wide_vec x, wide_vec to)
{
    const vec3 n = box_image_count(box, wide_rounded(wide_sub(x, to)));
    x = wide_add_scaled(x, -n.x, wide_from(box->a));
    x = wide_add_scaled(x, -n.y, wide_from(box->b));
    return wide_add_scaled(x, -n.z, wide_from(box->c));
}

HOST_DEVICE wide_vec wide_separation(const periodic_box *box, wide_vec to, wide_vec from)
{
    return wide_sub(wide_nearest_image(box, to, from), from);
}

#endif
