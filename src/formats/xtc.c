/* The format lets the size of a short step change from run to run; this writer picks the one size
 * that makes the frame smallest. */
#include "formats/frame.h"

#include "base/memory.h"
#include "formats/xtc_format.h"

#include <stdlib.h>

enum {
    XTC_MOST_SMALL_ATOMS = 298261617,
    MOST_CHOSEN_STEP_BITS = 64,
    MOST_BYTES_PER_ATOM = 13,
};

typedef struct {
    const xtc_point *points;
    int count;
    xtc_point low, high;
    xtc_packing full, step;
    uint8_t *bytes;
    size_t size;
    uint64_t pending;
    int pending_bits;
} encoder;

static void put_bits(encoder *e, uint32_t value, int bits)
{
    e->pending = e->pending << bits | value;
    for (e->pending_bits += bits; e->pending_bits >= 8; e->pending_bits -= 8) {
        e->bytes[e->size++] = (uint8_t)(e->pending >> (e->pending_bits - 8));
    }
}

static void put_digits(encoder *e, const xtc_packing *packing, const uint32_t digit[3])
{
    const uint32_t *range = packing->range;
    for (int d = 0; d < 3 && packing->mixed_bits == 0; d++) {
        put_bits(e, digit[d], packing->bits[d]);
    }
    uint128 number = ((uint128)digit[0] * range[1] + digit[1]) * range[2] + digit[2];
    for (int bits = packing->mixed_bits; bits > 0; bits -= 8, number >>= 8) {
        put_bits(e, (uint8_t)number, int_min(bits, 8));
    }
}

/* The difference of two points, plus `offset`. */
static void put_point(encoder *e, const xtc_packing *packing, xtc_point to, xtc_point from,
                      uint32_t offset)
{
    uint32_t digit[3];
    for (int d = 0; d < 3; d++) {
        digit[d] = (uint32_t)(to.at[d] - from.at[d]) + offset;
    }
    put_digits(e, packing, digit);
}

static bool step_fits(xtc_point to, xtc_point from, const xtc_packing *step)
{
    bool fits = true;
    for (int d = 0; d < 3; d++) {
        fits &= abs(to.at[d] - from.at[d]) < (int)step->range[d] / 2;
    }
    return fits;
}

static int step_start(int k)
{
    return k == 0 ? 1 : xtc_step_end(k - 1);
}

static int count_steps(const encoder *e, int first, const xtc_packing *step)
{
    const xtc_point *run = e->points + first;
    int k = 0;
    while (k < XTC_MOST_STEPS && first + k + 1 < e->count &&
           step_fits(run[xtc_step_end(k)], run[step_start(k)], step)) {
        k++;
    }
    return k;
}

/* Estimates the frame's size for each size of step, from runs that start at spread-out atoms. */
static int choose_step_bits(const encoder *e)
{
    const int sample_atoms = 96;
    const int stride = int_max(sample_atoms, e->count / 64);
    const int run_bits = (e->full.mixed_bits ? e->full.mixed_bits : 96) + 3;
    int best = XTC_LEAST_STEP_BITS;
    double best_cost = INFINITY;
    for (int bits = XTC_LEAST_STEP_BITS; bits <= MOST_CHOSEN_STEP_BITS; bits++) {
        const xtc_packing step = xtc_step_packing(bits);
        double cost = 0;
        double atoms = 0;
        for (int first = 0; first < e->count; first += stride) {
            for (int i = first; i < int_min(first + sample_atoms, e->count);) {
                const int steps = count_steps(e, i, &step);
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
        const xtc_point *run = e->points + i;
        const int steps = count_steps(e, i, &e->step);
        put_point(e, &e->full, run[steps > 0], e->low, 0);
        put_bits(e, steps != previous, 1);
        if (steps != previous) {
            put_bits(e, (uint32_t)(3 * steps + 1), XTC_RUN_CODE_BITS);
        }
        for (int k = 0; k < steps; k++) {
            put_point(e, &e->step, run[xtc_step_end(k)], run[step_start(k)], e->step.range[0] / 2);
        }
        previous = steps;
    }
    put_bits(e, 0, (8 - e->pending_bits) % 8);
}

static bool quantise(const frame *fr, double precision, xtc_point *points, encoder *e)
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
    e->full = xtc_full_packing(e->low, e->high);
    return true;
}

static void write_compressed(FILE *out, encoder *e, double precision)
{
    e->step = xtc_step_packing(choose_step_bits(e));
    e->bytes = memory_alloc((size_t)e->count, MOST_BYTES_PER_ATOM);
    put_runs(e);
    xdr_put_float(out, precision);
    for (int k = 0; k < 6; k++) {
        xdr_put_int(out, k < 3 ? e->low.at[k] : e->high.at[k - 3]);
    }
    xdr_put_int(out, e->step.mixed_bits);
    if (e->count > XTC_MOST_SMALL_ATOMS) {
        xdr_put_int64(out, (int64_t)e->size);
    } else {
        xdr_put_int(out, (int32_t)e->size);
    }
    xdr_put_bytes(out, e->bytes, e->size);
    memory_free(e->bytes);
}

bool xtc_write(FILE *out, const frame *fr, double precision)
{
    xtc_point *points = memory_alloc((size_t)fr->atom_count, sizeof *points);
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
    memory_free(points);
    return fits;
}
