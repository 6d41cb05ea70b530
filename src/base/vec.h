/* Small vectors and symmetric tensors in single precision. */
#ifndef SUNDOG_BASE_VEC_H
#define SUNDOG_BASE_VEC_H

#include "base/portable.h"

typedef struct {
    float x, y, z;
} vec3;

typedef struct ALIGNED(16) {
    float x, y, z, w;
} vec4;

/* The order in which a symmetric tensor is stored. */
enum { XX, YY, ZZ, XY, XZ, YZ, TENSOR_SIZE };

HOST_DEVICE vec3 vec3_of(float x, float y, float z)
{
    const vec3 out = {x, y, z};
    return out;
}

HOST_DEVICE vec4 vec4_of(vec3 v, float w)
{
    const vec4 out = {v.x, v.y, v.z, w};
    return out;
}

HOST_DEVICE vec3 vec4_xyz(vec4 v)
{
    return vec3_of(v.x, v.y, v.z);
}

HOST_DEVICE float vec3_at(vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

HOST_DEVICE vec3 vec3_add(vec3 a, vec3 b)
{
    return vec3_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

HOST_DEVICE vec3 vec3_sub(vec3 a, vec3 b)
{
    return vec3_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

HOST_DEVICE vec3 vec3_scale(float s, vec3 v)
{
    return vec3_of(s * v.x, s * v.y, s * v.z);
}

/* a + s b */
HOST_DEVICE vec3 vec3_add_scaled(vec3 a, float s, vec3 b)
{
    return vec3_of(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);
}

/* Element by element. */
HOST_DEVICE vec3 vec3_times(vec3 a, vec3 b)
{
    return vec3_of(a.x * b.x, a.y * b.y, a.z * b.z);
}

enum { ALL_AXES = 7 };

/* Along the axes that have a bit in `axes` it is `chosen`, and along the others `other`. */
HOST_DEVICE vec3 vec3_select(unsigned axes, vec3 chosen, vec3 other)
{
    return vec3_of(axes & 1 ? chosen.x : other.x, axes & 2 ? chosen.y : other.y,
                   axes & 4 ? chosen.z : other.z);
}

HOST_DEVICE float vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

HOST_DEVICE float vec3_norm2(vec3 v)
{
    return vec3_dot(v, v);
}

HOST_DEVICE vec3 vec3_cross(vec3 a, vec3 b)
{
    return vec3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

HOST_DEVICE vec3 vec3_unit(vec3 v)
{
    return vec3_scale(1 / sqrtf(vec3_norm2(v)), v);
}

/* Unlike fminf and fmaxf, these are one instruction on a CPU; they do not screen out NaN. */
HOST_DEVICE float float_min(float a, float b)
{
    return a < b ? a : b;
}

HOST_DEVICE float float_max(float a, float b)
{
    return a > b ? a : b;
}

HOST_DEVICE vec3 vec3_min(vec3 a, vec3 b)
{
    return vec3_of(float_min(a.x, b.x), float_min(a.y, b.y), float_min(a.z, b.z));
}

HOST_DEVICE vec3 vec3_max(vec3 a, vec3 b)
{
    return vec3_of(float_max(a.x, b.x), float_max(a.y, b.y), float_max(a.z, b.z));
}

/* Adds the upper triangle of s a b^T. The whole sum must be symmetric, as virials are. */
HOST_DEVICE void tensor_add_outer(float tensor[TENSOR_SIZE], float s, vec3 a, vec3 b)
{
    tensor[XX] += s * a.x * b.x;
    tensor[YY] += s * a.y * b.y;
    tensor[ZZ] += s * a.z * b.z;
    tensor[XY] += s * a.x * b.y;
    tensor[XZ] += s * a.x * b.z;
    tensor[YZ] += s * a.y * b.z;
}

#endif
