#include "formats/reader.h"

#include "model/limits.h"

#include <float.h>
#include <string.h>

static void record(reader *in, reader_problem_kind kind, const char *problem)
{
    if (!in->problem) {
        in->problem = problem;
        in->problem_at = in->at;
        in->problem_kind = kind;
    }
}

void reader_fail(reader *in, const char *problem)
{
    record(in, PROBLEM_DAMAGE, problem);
}

void reader_end_early(reader *in)
{
    record(in, PROBLEM_ENDS_EARLY, "it ends early, so it is truncated or damaged");
}

exit_status reader_status(const reader *in)
{
    return in->problem_kind == PROBLEM_BEYOND_LIMIT ? STATUS_UNSUPPORTED : STATUS_BAD_INPUT;
}

bool reader_report(const reader *in, const char *name, error *err)
{
    return !in->problem ||
           error_set(err, reader_status(in), "cannot read %s: %s (at byte %zu of %zu)", name,
                     in->problem, in->problem_at, in->size);
}

bool reader_within(reader *in, int64_t count, int most, const char *what)
{
    if (!in->problem && count > most) {
        record(
            in, PROBLEM_BEYOND_LIMIT,
            arena_printf(in->pool, "it has more than %d %s, which is Sundog's limit", most, what));
    }
    return !in->problem;
}

bool reader_has(reader *in, int64_t count, size_t size)
{
    if (count < 0) {
        reader_fail(in, "a count is negative, so it is damaged");
    } else if (size > 0 && (uint64_t)count > (in->size - in->at) / size) {
        reader_end_early(in);
    }
    return !in->problem;
}

void reader_skip(reader *in, size_t count, size_t size)
{
    if (reader_has(in, (int64_t)count, size)) {
        in->at += count * size;
    }
}

void reader_skip_ints(reader *in, size_t count)
{
    reader_skip(in, count, 4);
}

void reader_skip_reals(reader *in, size_t count)
{
    reader_skip(in, count, (size_t)in->real_size);
}

static uint64_t read_bits(reader *in, size_t bytes)
{
    uint64_t value = 0;
    if (reader_has(in, 1, bytes)) {
        for (size_t i = 0; i < bytes; i++) {
            value = value << 8 | in->data[in->at++];
        }
    }
    return value;
}

int reader_int(reader *in)
{
    return (int)(uint32_t)read_bits(in, 4);
}

int64_t reader_int64(reader *in)
{
    return (int64_t)read_bits(in, 8);
}

int reader_byte(reader *in)
{
    return (uint8_t)read_bits(in, in->packed ? 1 : 4);
}

int reader_short(reader *in)
{
    return (uint16_t)read_bits(in, in->packed ? 2 : 4);
}

bool reader_bool(reader *in)
{
    return read_bits(in, in->packed ? 1 : 4) != 0;
}

static double checked(reader *in, double value)
{
    if (fabs(value) <= FLT_MAX) {
        return value;
    }
    reader_fail(in, "it holds NaN or infinity");
    return 0;
}

double reader_float(reader *in)
{
    const uint32_t bits = (uint32_t)read_bits(in, 4);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return checked(in, value);
}

double reader_double(reader *in)
{
    const uint64_t bits = read_bits(in, 8);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return checked(in, value);
}

double reader_real(reader *in)
{
    return in->real_size == 8 ? reader_double(in) : reader_float(in);
}

vec3 reader_vec3(reader *in)
{
    const float x = (float)reader_real(in);
    const float y = (float)reader_real(in);
    return vec3_of(x, y, (float)reader_real(in));
}

periodic_box reader_box(reader *in)
{
    const vec3 a = reader_vec3(in);
    const vec3 b = reader_vec3(in);
    return box_of(a, b, reader_vec3(in));
}

vec3 *reader_vectors(reader *in, int count)
{
    if (!reader_has(in, count, 3 * (size_t)in->real_size)) {
        return NULL;
    }
    vec3 *vectors = ARENA_NEW(in->pool, vec3, count);
    for (int i = 0; i < count; i++) {
        vectors[i] = reader_vec3(in);
    }
    return vectors;
}

char *reader_text(reader *in, int64_t length)
{
    if (!reader_has(in, length, 1)) {
        return ARENA_NEW(in->pool, char, 1);
    }
    char *text = memcpy(ARENA_NEW(in->pool, char, length + 1), in->data + in->at, (size_t)length);
    reader_skip(in, (size_t)(in->packed ? length : (length + 3) / 4 * 4), 1);
    return text;
}

const char *reader_string(reader *in)
{
    /* XDR strings come after a redundant size that counts the terminator. */
    reader_skip_ints(in, in->packed ? 0 : 1);
    char *text = reader_text(in, in->packed ? reader_int64(in) : reader_int(in));
    text_make_printable(text);
    return text;
}

int reader_count_within(reader *in, size_t size, int most, const char *what)
{
    const int count = reader_int(in);
    return reader_has(in, count, size) && reader_within(in, count, most, what) ? count : 0;
}

int reader_count(reader *in, size_t size)
{
    return reader_count_within(in, size, MAX_LIST_LENGTH, "entries in a list");
}

int reader_index(reader *in, int limit)
{
    const int index = reader_int(in);
    if (index >= 0 && index < limit) {
        return index;
    }
    reader_fail(in, "an index is out of range, so it is damaged");
    return 0;
}

matrix reader_matrix(reader *in)
{
    matrix out;
    for (int k = 0; k < 9; k++) {
        out.m[k / 3][k % 3] = reader_real(in);
    }
    return out;
}
