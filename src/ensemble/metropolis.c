#include "ensemble/metropolis.h"

#include "physics/random.h"

#include <Random123/threefry.h>

/* GROMACS's stream is Threefry-2x64 of the counter (step, block). The second word of its key has
 * the number of the purpose, and in its seven highest bits the width of `block`, less one. */
static const uint64_t exchange_key = 0x7000 | (uint64_t)63 << 57;

typedef struct {
    threefry2x64_key_t key;
    uint64_t step, drawn;
} word_stream;

static word_stream stream_start(int seed, int64_t step)
{
    return (word_stream){{{(uint64_t)(int64_t)seed, exchange_key}}, (uint64_t)step, 0};
}

static uint64_t draw_word(word_stream *stream)
{
    const threefry2x64_ctr_t counter = {{stream->step, stream->drawn / 2}};
    return threefry2x64(counter, stream->key).v[stream->drawn++ % 2];
}

/* Each is cut from the low end of a word, and thrown away if it is too large. */
static void draw_two_below(word_stream *stream, int count, int drawn[2])
{
    int width = 1;
    while (1 << width < count) {
        width++;
    }
    uint64_t word = 0;
    for (int found = 0, bits = 0; found < 2; word >>= width, bits -= width) {
        if (bits < width) {
            word = draw_word(stream);
            bits = 64;
        }
        drawn[found] = (int)(word & ((1U << width) - 1));
        found += drawn[found] < count;
    }
}

/* A change that is not a number is never accepted. One that is certain uses no random number. */
static bool accepts(word_stream *stream, reduced_potential change, double *probability)
{
    const double total = change.energy + change.work;
    *probability = total <= 0 ? 1 : total > 0 ? exp(-total) : 0;
    return total <= 0 || ldexp((double)(draw_word(stream) >> 11), -53) < *probability;
}

/* If ensembles a and b, which hold the states j and k, were to swap them. */
static reduced_potential change_of(const exchange_attempt *attempt, int a, int j, int b, int k)
{
    const reduced_potential *in_a = attempt->potentials + (size_t)a * (size_t)attempt->count;
    const reduced_potential *in_b = attempt->potentials + (size_t)b * (size_t)attempt->count;
    return (reduced_potential){(in_a[k].energy - in_a[j].energy) +
                                   (in_b[j].energy - in_b[k].energy),
                               (in_a[k].work - in_a[j].work) + (in_b[j].work - in_b[k].work)};
}

static void try_swap(exchange_attempt *attempt, word_stream *stream, int a, int b,
                     double *probability)
{
    const int j = attempt->sources[a];
    const int k = attempt->sources[b];
    if (accepts(stream, change_of(attempt, a, j, b, k), probability)) {
        attempt->sources[a] = k;
        attempt->sources[b] = j;
    }
}

static void start(exchange_attempt *attempt)
{
    for (int i = 0; i < attempt->count; i++) {
        attempt->sources[i] = i;
        attempt->probabilities[i] = -1;
    }
}

exchange_attempt metropolis_create(int count, arena *pool)
{
    return (exchange_attempt){count,
                              ARENA_NEW(pool, reduced_potential, (size_t)count * (size_t)count),
                              ARENA_NEW(pool, int, count), ARENA_NEW(pool, double, count)};
}

reduced_potential metropolis_change(const exchange_attempt *attempt, int a, int b)
{
    return change_of(attempt, a, a, b, b);
}

int metropolis_partner(int replica, int count, int parity)
{
    const int partner = replica % 2 == parity ? replica - 1 : replica + 1;
    return partner >= 0 && partner < count ? partner : replica;
}

void metropolis_try_neighbours(exchange_attempt *attempt, int seed, int64_t step, int parity)
{
    word_stream stream = stream_start(seed, step);
    start(attempt);
    for (int i = 1; i < attempt->count; i++) {
        if (metropolis_partner(i, attempt->count, parity) < i) {
            try_swap(attempt, &stream, i - 1, i, &attempt->probabilities[i]);
        }
    }
}

void metropolis_try_any(exchange_attempt *attempt, int seed, int64_t step, int trials)
{
    word_stream stream = stream_start(seed, step);
    start(attempt);
    for (int done = 0; done < trials;) {
        int pair[2];
        draw_two_below(&stream, attempt->count, pair);
        if (pair[0] != pair[1]) {
            try_swap(attempt, &stream, pair[0], pair[1], &(double){0});
            done++;
        }
    }
}
