/* Reads energy files of Sundog, and of GROMACS in either precision, a frame at a time.
 * Values may be NaN or infinite, as GROMACS writes them when a run blows up. Times are finite. */
#ifndef SUNDOG_FORMATS_EDR_READ_H
#define SUNDOG_FORMATS_EDR_READ_H

#include "formats/edr.h"
#include "formats/reader.h"

typedef struct {
    reader in;
    const char *name;
    int count;
    edr_term *terms; /* their names and units */
    edr_frame frame; /* the current one; 0 samples if it has no sums */
    size_t values_at;
    size_t zeros_at; /* from here to the end */
    bool is_cut;     /* the file ends within a frame, as a running or killed run leaves it */
} edr_reader;

/* `name` is for messages, and the pool owns the terms. An empty file has no terms and no frames. */
bool edr_open(edr_reader *file, const uint8_t *data, size_t size, const char *name, arena *pool,
              error *err);

/* Moves to the next frame that has energies. Returns false at the end, and after damage, which it
 * leaves in `err`. */
bool edr_next(edr_reader *file, error *err);

/* One term of the current frame. */
edr_term edr_read_term(const edr_reader *file, int index);

#endif
