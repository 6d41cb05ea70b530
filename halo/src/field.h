#ifndef HALO_FIELD_H
#define HALO_FIELD_H

#include "window.h"

struct halo_field {
    halo_context *context;
    int64_t serial; /* from 1; the same on all ranks */
    int entries;
    halo_column column;
    halo_window window; /* open unless the memory is the caller's */
};

/* 1 for HALO_BYTES, and 0 for what is no type. */
size_t halo_type_bytes(halo_type type);

/* The widest access for addresses that are multiples of `bits`. */
static inline unsigned halo_word_bytes(size_t bits)
{
    return bits % 16 == 0 ? 16 : bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
}

#endif
