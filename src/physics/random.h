/* Counter-based random numbers: a function of the seed, the step, the purpose and an index, and so
 * the same on any decomposition and either back end. */
#ifndef SUNDOG_PHYSICS_RANDOM_H
#define SUNDOG_PHYSICS_RANDOM_H

#include "base/units.h"
#include "base/vec.h"

#define R123_USE_SSE 0
#define R123_USE_AES_NI 0
#include <Random123/philox.h>

typedef enum { RANDOM_THERMOSTAT, RANDOM_BAROSTAT, RANDOM_FRICTION, RANDOM_REPAIR } random_purpose;

typedef struct {
    philox4x32_key_t key;
    philox4x32_ctr_t counter;
} random_stream;

/* Good for 2^24 draws. */
STAGE_CODE random_stream random_start(int64_t seed, int64_t step, random_purpose purpose, int index)
{
    const random_stream stream = {{{(uint32_t)seed, (uint32_t)((uint64_t)seed >> 32)}},
                                  {{(uint32_t)step, (uint32_t)((uint64_t)step >> 32),
                                    (uint32_t)index, (uint32_t)purpose << 24}}};
    return stream;
}

STAGE_CODE philox4x32_ctr_t random_bits(random_stream *stream)
{
    const philox4x32_ctr_t bits = philox4x32(stream->counter, stream->key);
    stream->counter.v[3]++;
    return bits;
}

/* In (0, 1), from 52 of the bits. */
STAGE_CODE double uniform_of(uint32_t high, uint32_t low)
{
    return ((double)((uint64_t)high << 20 | low >> 12) + 0.5) / (double)(1ULL << 52);
}

STAGE_CODE double random_uniform(random_stream *stream)
{
    const philox4x32_ctr_t bits = random_bits(stream);
    return uniform_of(bits.v[0], bits.v[1]);
}

/* Box and Muller's method, on the two halves of one draw. */
STAGE_CODE double random_normal(random_stream *stream)
{
    const philox4x32_ctr_t bits = random_bits(stream);
    return sqrt(-2 * log(uniform_of(bits.v[0], bits.v[1]))) *
           cos(2 * PI * uniform_of(bits.v[2], bits.v[3]));
}

/* Three from one draw, in single precision. The tails end at 6.7 standard deviations. */
STAGE_CODE vec3 random_normal_vector(random_stream *stream)
{
    const philox4x32_ctr_t bits = random_bits(stream);
    const float unit = 1.0F / 4294967296.0F;
    const float first = sqrtf(-2 * logf(((float)bits.v[0] + 0.5F) * unit));
    const float second = sqrtf(-2 * logf(((float)bits.v[2] + 0.5F) * unit));
    const float turn = (float)(2 * PI) * unit;
    return vec3_of(first * cosf(turn * (float)bits.v[1]), first * sinf(turn * (float)bits.v[1]),
                   second * cosf(turn * (float)bits.v[3]));
}

/* The sum of n squared normal numbers, for any real n, by Marsaglia and Tsang's method for the
 * gamma distribution (ACM Trans. Math. Softw. 26, 363, 2000). */
STAGE_CODE double random_chi_squared(random_stream *stream, double n)
{
    if (!(n > 0)) {
        return 0;
    }
    const double boost = n < 2 ? pow(random_uniform(stream), 2 / n) : 1;
    const double d = (n < 2 ? n / 2 + 1 : n / 2) - 1.0 / 3;
    for (;;) {
        const double x = random_normal(stream);
        const double root = 1 + x / sqrt(9 * d);
        const double v = root * root * root;
        if (v > 0 && log(random_uniform(stream)) < x * x / 2 + d * (1 - v + log(v))) {
            return 2 * d * v * boost;
        }
    }
}

#endif
