/* The periodic box: a along x, b in the xy plane, and off-diagonal elements at most half of the
 * diagonal ones, as in GROMACS. Lengths in nm. */
#ifndef SUNDOG_BASE_BOX_H
#define SUNDOG_BASE_BOX_H

#include "base/vec.h"

typedef struct {
    vec3 a, b, c;
    vec3 inverse; /* 1 / a.x, 1 / b.y, 1 / c.z */
} periodic_box;

HOST_DEVICE periodic_box box_of(vec3 a, vec3 b, vec3 c)
{
    const periodic_box box = {a, b, c, {1 / a.x, 1 / b.y, 1 / c.z}};
    return box;
}

HOST_DEVICE periodic_box box_scaled(const periodic_box *box, double s)
{
    return box_of(vec3_of((float)(s * box->a.x), 0, 0),
                  vec3_of((float)(s * box->b.x), (float)(s * box->b.y), 0),
                  vec3_of((float)(s * box->c.x), (float)(s * box->c.y), (float)(s * box->c.z)));
}

HOST_DEVICE double box_volume(const periodic_box *box)
{
    return (double)box->a.x * box->b.y * box->c.z;
}

/* n.x a + n.y b + n.z c */
HOST_DEVICE vec3 box_combine(const periodic_box *box, vec3 n)
{
    return vec3_of(n.x * box->a.x + n.y * box->b.x + n.z * box->c.x,
                   n.y * box->b.y + n.z * box->c.y, n.z * box->c.z);
}

/* The inverse of box_combine. */
HOST_DEVICE vec3 box_fractions(const periodic_box *box, vec3 r)
{
    const float z = r.z * box->inverse.z;
    const float y = (r.y - z * box->c.y) * box->inverse.y;
    return vec3_of((r.x - y * box->b.x - z * box->c.x) * box->inverse.x, y, z);
}

/* m.x a* + m.y b* + m.z c*, where a* is the gradient of the fraction along a. */
HOST_DEVICE vec3 box_combine_reciprocal(const periodic_box *box, vec3 m)
{
    const float x = m.x * box->inverse.x;
    const float y = (m.y - x * box->b.x) * box->inverse.y;
    return vec3_of(x, y, (m.z - x * box->c.x - y * box->c.y) * box->inverse.z);
}

/* The distance between the two faces that the box vector of `axis` joins. */
HOST_DEVICE float box_height(const periodic_box *box, int axis)
{
    const vec3 m = vec3_of((float)(axis == 0), (float)(axis == 1), (float)(axis == 2));
    return 1 / sqrtf(vec3_norm2(box_combine_reciprocal(box, m)));
}

HOST_DEVICE float box_least_diagonal(const periodic_box *box)
{
    return float_min(box->a.x, float_min(box->b.y, box->c.z));
}

/* With room for rounding. */
HOST_DEVICE bool box_is_reduced(const periodic_box *box)
{
    const float most_skew = 0.51F;
    return float_max(fabsf(box->b.x), fabsf(box->c.x)) <= most_skew * box->a.x &&
           fabsf(box->c.y) <= most_skew * box->b.y;
}

/* The longest cut-off within which an atom meets only one image of another. */
HOST_DEVICE float box_longest_cutoff(const periodic_box *box)
{
    const float shortest2 =
        float_min(vec3_norm2(box->a), float_min(vec3_norm2(box->b), vec3_norm2(box->c)));
    return float_min(sqrtf(shortest2) / 2,
                     float_min(box_least_diagonal(box), box->b.y - fabsf(box->c.y)));
}

/* Tries the 27 images around `guess`. */
HOST_DEVICE vec3 box_search_images(const periodic_box *box, vec3 d, vec3 guess)
{
    vec3 best = guess;
    float least2 = INFINITY;
    NO_UNROLL
    for (int k = 0; k < 27; k++) {
        const int step[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        const vec3 n = vec3_add(guess, vec3_of((float)step[0], (float)step[1], (float)step[2]));
        const float distance2 = vec3_norm2(vec3_sub(d, box_combine(box, n)));
        best = distance2 < least2 ? n : best;
        least2 = float_min(distance2, least2);
    }
    return best;
}

/* By reducing along z, y and then x. */
HOST_DEVICE vec3 box_guess_image(const periodic_box *box, vec3 d)
{
    const float z = rintf(d.z * box->inverse.z);
    const float y = rintf((d.y - z * box->c.y) * box->inverse.y);
    return vec3_of(rintf((d.x - y * box->b.x - z * box->c.x) * box->inverse.x), y, z);
}

/* In a slanted box, a long image may not be the nearest. */
HOST_DEVICE bool box_may_have_nearer(const periodic_box *box, vec3 image)
{
    const float sure = box_least_diagonal(box) / 2;
    return vec3_norm2(image) > sure * sure;
}

/* The number of each box vector to subtract from d for its nearest image. */
HOST_DEVICE vec3 box_image_count(const periodic_box *box, vec3 d)
{
    const vec3 n = box_guess_image(box, d);
    return box_may_have_nearer(box, vec3_sub(d, box_combine(box, n))) ? box_search_images(box, d, n)
                                                                      : n;
}

/* The nearest image of `to` - `from`. */
HOST_DEVICE vec3 box_separation(const periodic_box *box, vec3 to, vec3 from)
{
    const vec3 d = vec3_sub(to, from);
    if (!IN_KERNEL && !box_may_have_nearer(box, d)) {
        return d;
    }
    return vec3_sub(d, box_combine(box, box_image_count(box, d)));
}

#endif
