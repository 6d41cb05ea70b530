/* A word is the piece of an entry that one access moves: 1, 4, 8 or 16 bytes. Callers pass that
 * width as a constant where speed matters. */
#ifndef HALO_WORDS_H
#define HALO_WORDS_H

#include "block.h"

#include <string.h>

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t bits[4];
} word;

typedef struct __attribute__((aligned(8), may_alias)) {
    uint32_t bits[2];
} half_word;

typedef uint32_t __attribute__((may_alias)) quarter_word;

HALO_INLINE word word_load(const char *from, unsigned width)
{
    word w = {{0, 0, 0, 0}};
    if (width == 16) {
        w = *(const word *)from;
    } else if (width == 8) {
        const half_word half = *(const half_word *)from;
        w.bits[0] = half.bits[0];
        w.bits[1] = half.bits[1];
    } else {
        w.bits[0] = width == 4 ? *(const quarter_word *)from : (unsigned char)*from;
    }
    return w;
}

HALO_INLINE void word_store(char *to, word w, unsigned width)
{
    if (width == 16) {
        *(word *)to = w;
    } else if (width == 8) {
        const half_word half = {{w.bits[0], w.bits[1]}};
        *(half_word *)to = half;
    } else if (width == 4) {
        *(quarter_word *)to = w.bits[0];
    } else {
        *to = (char)w.bits[0];
    }
}

HALO_INLINE float word_float(word w, unsigned k)
{
    float value;
    memcpy(&value, &w.bits[k], sizeof value);
    return value;
}

HALO_INLINE unsigned long long word_long(word w, unsigned k)
{
    return (unsigned long long)w.bits[2 * k + 1] << 32 | w.bits[2 * k];
}

HALO_INLINE double word_double(word w, unsigned k)
{
    const unsigned long long bits = word_long(w, k);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Adds the shift to those coordinates of an entry that are in its word at byte `offset`. */
HALO_INLINE word word_shifted(word w, unsigned width, unsigned offset, const halo_column *column,
                              const double *shift)
{
    const unsigned coordinates = (unsigned)column->coordinates;
    HALO_UNROLL
    for (unsigned k = 0; k < width / 4; k++) {
        if (column->type == HALO_FLOAT && offset / 4 + k < coordinates) {
            const float value = word_float(w, k) + (float)shift[offset / 4 + k];
            memcpy(&w.bits[k], &value, sizeof value);
        }
        if (column->type == HALO_DOUBLE && k < width / 8 && offset / 8 + k < coordinates) {
            const double value = word_double(w, k) + shift[offset / 8 + k];
            memcpy(&w.bits[2 * k], &value, sizeof value);
        }
    }
    return w;
}

/* Integers are added as unsigned, so they wrap. */
HALO_INLINE void word_add(char *total, word w, unsigned width, halo_type type)
{
    if (type == HALO_FLOAT && width == 16) {
        shared_add_floats((float *)total, word_float(w, 0), word_float(w, 1), word_float(w, 2),
                          word_float(w, 3));
        return;
    }
    HALO_UNROLL
    for (unsigned k = 0; k < width / 4; k++) {
        if (type == HALO_FLOAT) {
            shared_add((float *)total + k, word_float(w, k));
        } else if (type == HALO_INT32) {
            shared_add((unsigned *)total + k, w.bits[k]);
        } else if (type == HALO_DOUBLE && k < width / 8) {
            shared_add((double *)total + k, word_double(w, k));
        } else if (k < width / 8) {
            shared_add((unsigned long long *)total + k, word_long(w, k));
        }
    }
}

/* `bytes` is a multiple of 16. Only a host thread may have `totals` aligned for less. */
HALO_INLINE void words_add(char *totals, const char *from, size_t bytes, halo_type type)
{
    for (size_t offset = 0; offset < bytes; offset += sizeof(word)) {
        word w;
        memcpy(&w, from + offset, sizeof w);
        word_add(totals + offset, w, sizeof w, type);
    }
}

#endif
