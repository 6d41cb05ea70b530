/* An .xtc frame holds positions as integers, in runs. A run is one atom in full, then up to eight
 * atoms as short steps from the atom before. The full atom is the run's second: readers swap the
 * first two, which suits water. The format lets the size of a short step change from run to run;
 * this writer picks the one size that makes the frame smallest. */
#include "formats/frame.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    XTC_MAGIC = 1995,
    XTC_LARGE_MAGIC = 2023, /* its byte count has 64 bits */
    XTC_MOST_SMALL_ATOMS = 298261617,
    XTC_MOST_PLAIN_ATOMS = 9,
    MOST_STEPS = 8,
    LEAST_STEP_BITS = 9,
    MOST_STEP_BITS = 64,
    MOST_MIXED_RANGE = 0xffffff,
    MOST_BYTES_PER_ATOM = 13,
};

/* The range of each component of a short step that is stored in that many bits. The format fixes
 * these values, irregular ones included. */
static const int step_ranges[MOST_STEP_BITS + 1] = {
    0,      0,      0,      0,      0,      0,       0,       0,       0,       8,      10,
    12,     16,     20,     25,     32,     40,      50,      64,      80,      101,    128,
    161,    203,    256,    322,    406,    512,     645,     812,     1024,    1290,   1625,
    2048,   2580,   3250,   4096,   5060,   6501,    8192,    10321,   13003,   16384,  20642,
    26007,  32768,  41285,  52015,  65536,  82570,   104031,  131072,  165140,  208063, 262144,
    330280, 416127, 524287, 660561, 832255, 1048576, 1321122, 1664510, 2097152, 2642245};

__extension__ typedef unsigned __int128 uint128;

typedef struct {
    int at[3];
} point;

typedef struct {
    const point *points;
    int count;
    point low, high;
    uint32_t range[3];
    int full_bits; /* 0 if the components are too large to be mixed into one number */
    int step_bits;
    uint8_t *bytes;
    size_t size;
    uint64_t pending;
    int pending_bits;
} encoder;

static int bit_length(uint128 value)
{
    int bits = 0;
    for (; value; value >>= 1) {
        bits++;
    }
    return bits;
}

static void put_bits(encoder *e, uint32_t value, int bits)
{
    e->pending = e->pending << bits | value;
    for (e->pending_bits += bits; e->pending_bits >= 8; e->pending_bits -= 8) {
        e->bytes[e->size++] = (uint8_t)(e->pending >> (e->pending_bits - 8));
    }
}

/* Three digits as one number, from its lowest byte up. */
static void put_mixed(encoder *e, const uint32_t digit[3], const uint32_t range[3], int bits)
{
    uint128 number = ((uint128)digit[0] * range[1] + digit[1]) * range[2] + digit[2];
    for (; bits > 0; bits -= 8, number >>= 8) {
        put_bits(e, (uint8_t)number, int_min(bits, 8));
    }
}

static void put_full(encoder *e, point p)
{
    uint32_t digit[3];
    for (int d = 0; d < 3; d++) {
        digit[d] = (uint32_t)(p.at[d] - e->low.at[d]);
        if (e->full_bits == 0) {
            put_bits(e, digit[d], bit_length(e->range[d]));
        }
    }
    put_mixed(e, digit, e->range, e->full_bits);
}

static void put_step(encoder *e, point to, point from)
{
    const uint32_t size = (uint32_t)step_ranges[e->step_bits];
    const uint32_t range[3] = {size, size, size};
    uint32_t digit[3];
    for (int d = 0; d < 3; d++) {
        digit[d] = (uint32_t)(to.at[d] - from.at[d]) + size / 2;
    }
    put_mixed(e, digit, range, e->step_bits);
}

static bool step_fits(point to, point from, int bits)
{
    bool fits = true;
    for (int d = 0; d < 3; d++) {
        fits &= abs(to.at[d] - from.at[d]) < step_ranges[bits] / 2;
    }
    return fits;
}

/* Step k of a run, which is stored in the order 1, 0, 2, 3 ..., goes to and from these atoms. */
static int step_end(int k)
{
    return k == 0 ? 0 : k + 1;
}

static int step_start(int k)
{
    return k == 0 ? 1 : step_end(k - 1);
}

static int count_steps(const encoder *e, int first, int bits)
{
    const point *run = e->points + first;
    int k = 0;
    while (k < MOST_STEPS && first + k + 1 < e->count &&
           step_fits(run[step_end(k)], run[step_start(k)], bits)) {
        k++;
    }
    return k;
}

/* Estimates the frame's size for each size of step, from runs that start at spread-out atoms. */
static int choose_step_bits(const encoder *e)
{
    const int sample_atoms = 96;
    const int stride = int_max(sample_atoms, e->count / 64);
    const int run_bits = (e->full_bits ? e->full_bits : 96) + 3;
    int best = LEAST_STEP_BITS;
    double best_cost = INFINITY;
    for (int bits = LEAST_STEP_BITS; bits <= MOST_STEP_BITS; bits++) {
        double cost = 0;
        double atoms = 0;
        for (int first = 0; first < e->count; first += stride) {
            for (int i = first; i < int_min(first + sample_atoms, e->count);) {
                const int steps = count_steps(e, i, bits);
                cost += run_bits + steps * bits;
                atoms += steps + 1;
                i += steps + 1;
            }
        }
        if (cost < best_cost * atoms) {
            best_cost = cost / atoms;
            best = bits;
        }
    }
    return best;
}

static void put_runs(encoder *e)
{
    int previous = -1;
    for (int i = 0; i < e->count; i += previous + 1) {
        const point *run = e->points + i;
        const int steps = count_steps(e, i, e->step_bits);
        put_full(e, run[steps > 0]);
        put_bits(e, steps != previous, 1);
        if (steps != previous) {
            put_bits(e, (uint32_t)(3 * steps + 1), 5); /* the 1 keeps the size of a step */
        }
        for (int k = 0; k < steps; k++) {
            put_step(e, run[step_end(k)], run[step_start(k)]);
        }
        previous = steps;
    }
    put_bits(e, 0, (8 - e->pending_bits) % 8);
}

static bool quantise(const frame *fr, double precision, point *points, encoder *e)
{
    const double limit = 1 << 29;
    for (int i = 0; i < fr->atom_count; i++) {
        for (int d = 0; d < 3; d++) {
            const double scaled = vec3_at(fr->x[i], d) * precision;
            if (!(fabs(scaled) < limit)) {
                return false;
            }
            const int value = points[i].at[d] = (int)lrint(scaled);
            e->low.at[d] = i ? int_min(e->low.at[d], value) : value;
            e->high.at[d] = i ? int_max(e->high.at[d], value) : value;
        }
    }
    for (int d = 0; d < 3; d++) {
        e->range[d] = (uint32_t)(e->high.at[d] - e->low.at[d]) + 1;
    }
    if ((e->range[0] | e->range[1] | e->range[2]) <= MOST_MIXED_RANGE) {
        e->full_bits = bit_length((uint128)e->range[0] * e->range[1] * e->range[2]);
    }
    return true;
}

static void write_compressed(FILE *out, encoder *e, double precision)
{
    e->step_bits = choose_step_bits(e);
    e->bytes = memory_alloc((size_t)e->count, MOST_BYTES_PER_ATOM);
    put_runs(e);
    xdr_put_float(out, precision);
    for (int k = 0; k < 6; k++) {
        xdr_put_int(out, k < 3 ? e->low.at[k] : e->high.at[k - 3]);
    }
    xdr_put_int(out, e->step_bits);
    if (e->count > XTC_MOST_SMALL_ATOMS) {
        xdr_put_int64(out, (int64_t)e->size);
    } else {
        xdr_put_int(out, (int32_t)e->size);
    }
    xdr_put_bytes(out, e->bytes, e->size);
    free(e->bytes);
}

bool xtc_write(FILE *out, const frame *fr, double precision)
{
    point *points = memory_alloc((size_t)fr->atom_count, sizeof *points);
    encoder e = {.points = points, .count = fr->atom_count};
    const bool fits = quantise(fr, precision, points, &e);
    if (fits) {
        xdr_put_int(out, fr->atom_count > XTC_MOST_SMALL_ATOMS ? XTC_LARGE_MAGIC : XTC_MAGIC);
        xdr_put_int(out, fr->atom_count);
        xdr_put_int(out, (int32_t)fr->step);
        xdr_put_float(out, fr->time);
        xdr_put_box(out, &fr->box);
        xdr_put_int(out, fr->atom_count);
        if (fr->atom_count <= XTC_MOST_PLAIN_ATOMS) {
            xdr_put_vectors(out, fr->x, fr->atom_count);
        } else {
            write_compressed(out, &e, precision);
        }
    }
    free(points);
    return fits;
}
