#include "formats/frames_parts.h"
#include "formats/xtc_format.h"

#include <float.h>

/* A full atom takes at least one bit, and is followed by another. */
enum { MOST_ATOMS_PER_BYTE = 4 };

/* Like a reader's, its first problem sticks. */
typedef struct {
    reader *in;
    const uint8_t *next, *end;
    uint64_t pending;
    int pending_bits;
    xtc_point low, high;
    float unit; /* nm */
    int step_bits;
    bool is_cut; /* `end` is the end of the file, which comes before that of the frame */
} decoder;

static uint32_t take_bits(decoder *d, int bits)
{
    for (; d->pending_bits < bits; d->pending_bits += 8) {
        if (d->next == d->end) {
            if (d->is_cut) {
                reader_end_early(d->in);
            }
            reader_fail(d->in,
                        "its compressed positions end before its last atom, so it is damaged");
            return 0;
        }
        d->pending = d->pending << 8 | *d->next++;
    }
    d->pending_bits -= bits;
    return (uint32_t)(d->pending >> d->pending_bits & ((UINT64_C(1) << bits) - 1));
}

static void take_digits(decoder *d, const xtc_packing *packing, uint32_t digit[3])
{
    if (packing->mixed_bits == 0) {
        for (int k = 0; k < 3; k++) {
            digit[k] = take_bits(d, packing->bits[k]);
        }
        return;
    }
    uint128 number = 0;
    for (int done = 0; done < packing->mixed_bits; done += 8) {
        number |= (uint128)take_bits(d, int_min(packing->mixed_bits - done, 8)) << done;
    }
    for (int k = 2; k > 0; k--) {
        const uint128 rest = number / packing->range[k];
        digit[k] = (uint32_t)(number - rest * packing->range[k]);
        number = rest;
    }
    digit[0] = (uint32_t)number;
}

/* The next three digits, less `offset`, added to `from`. */
static xtc_point take_point(decoder *d, const xtc_packing *packing, xtc_point from, uint32_t offset)
{
    uint32_t digit[3];
    take_digits(d, packing, digit);
    xtc_point point = d->low;
    for (int k = 0; k < 3; k++) {
        const int64_t value = (int64_t)from.at[k] + digit[k] - offset;
        if (digit[k] < packing->range[k] && value >= d->low.at[k] && value <= d->high.at[k]) {
            point.at[k] = (int)value;
        } else {
            reader_fail(d->in, "a position is outside the frame's bounds, so it is damaged");
        }
    }
    return point;
}

static vec3 position_of(const decoder *d, xtc_point point)
{
    return vec3_scale(d->unit, vec3_of((float)point.at[0], (float)point.at[1], (float)point.at[2]));
}

/* Stores the whole run in `x`. The size of a step is checked only here, because GROMACS can leave
 * it past the end of the table in a frame that has no steps. */
static void take_steps(decoder *d, xtc_point point, int steps, vec3 *x)
{
    x[steps > 0] = position_of(d, point);
    if (steps == 0) {
        return;
    }
    if (d->step_bits < XTC_LEAST_STEP_BITS || d->step_bits > XTC_MOST_STEP_BITS) {
        reader_fail(d->in, "the size of its short steps is out of range, so it is damaged");
        return;
    }
    const xtc_packing packing = xtc_step_packing(d->step_bits);
    for (int k = 0; k < steps; k++) {
        point = take_point(d, &packing, point, packing.range[0] / 2);
        x[xtc_step_end(k)] = position_of(d, point);
    }
}

static void take_runs(decoder *d, vec3 *x, int atom_count)
{
    const xtc_packing packing = xtc_full_packing(d->low, d->high);
    int steps = 0;
    for (int i = 0; i < atom_count && !d->in->problem; i += steps + 1) {
        const xtc_point full = take_point(d, &packing, d->low, 0);
        const int code = take_bits(d, 1) ? (int)take_bits(d, XTC_RUN_CODE_BITS) : 3 * steps + 1;
        steps = code / 3;
        if (steps > XTC_MOST_STEPS || steps >= atom_count - i) {
            reader_fail(d->in, "a run of atoms is too long, so it is damaged");
            return;
        }
        take_steps(d, full, steps, x + i);
        d->step_bits += code % 3 - 1;
    }
    if (d->next != d->end || d->is_cut) {
        reader_fail(d->in, "its compressed positions go on after its last atom, so it is damaged");
    }
}

static decoder start_decoder(reader *in)
{
    decoder d = {.in = in};
    const double precision = reader_float(in);
    for (int k = 0; k < 6; k++) {
        (k < 3 ? &d.low : &d.high)->at[k % 3] = reader_int(in);
    }
    d.step_bits = reader_index(in, XTC_MOST_STEP_BITS + 2);
    for (int k = 0; k < 3; k++) {
        const int64_t span = (int64_t)d.high.at[k] - d.low.at[k];
        if (span < 0 || span >= INT32_MAX) {
            reader_fail(in, "the bounds of its positions are impossible, so it is damaged");
        }
    }
    /* At this precision or a finer one, every integer stands for a finite position. */
    if (precision >= 2.0 * INT32_MAX / FLT_MAX) {
        d.unit = (float)(1 / precision);
    } else {
        reader_fail(in, "its precision is impossible, so it is damaged");
    }
    return d;
}

/* A frame that goes past the end of the file is decoded too, unless it is the first. Its atoms then
 * show whether it was cut short or its count of bytes is wrong. */
static void read_compressed(frame_source *source, int magic, int atom_count)
{
    reader *in = &source->in;
    decoder d = start_decoder(in);
    const int64_t bytes = magic == XTC_LARGE_MAGIC ? reader_int64(in) : (uint32_t)reader_int(in);
    if (!reader_has(in, bytes, source->frames == 0 ? 1 : 0)) {
        return;
    }
    if (atom_count / MOST_ATOMS_PER_BYTE > bytes) {
        reader_fail(in, "it has more atoms than its bytes can hold, so it is damaged");
    }
    if (!frames_set_atom_count(source, atom_count)) {
        return;
    }
    const size_t left = in->size - in->at;
    d.is_cut = (uint64_t)bytes > left;
    d.next = in->data + in->at;
    d.end = d.next + (d.is_cut ? left : (size_t)bytes);
    take_runs(&d, frames_add_vectors(source, VECTORS_X), atom_count);
    reader_skip_ints(in, ((size_t)bytes + 3) / 4);
}

void xtc_read_frame(frame_source *source)
{
    reader *in = &source->in;
    const int magic = reader_int(in);
    if (magic != XTC_MAGIC && magic != XTC_LARGE_MAGIC) {
        reader_fail(in, "it does not start as an .xtc frame does");
    }
    const int atom_count = reader_int(in);
    source->current.frame.step = reader_int(in);
    source->current.frame.time = reader_float(in);
    source->current.has_step = source->current.has_time = true;
    frames_read_box(source);
    if (reader_int(in) != atom_count || atom_count < 0) {
        reader_fail(in, "its two counts of atoms differ or are negative, so it is damaged");
    }
    frames_check_atom_count(source, atom_count);
    if (atom_count > XTC_MOST_PLAIN_ATOMS) {
        read_compressed(source, magic, atom_count);
    } else if (frames_set_atom_count(source, atom_count)) {
        frames_read_vectors(source, VECTORS_X);
    }
}
