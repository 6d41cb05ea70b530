/* Trajectory files. Write errors stay in the stream, for output_flush to report. */
#ifndef SUNDOG_FORMATS_FRAME_H
#define SUNDOG_FORMATS_FRAME_H

#include "formats/xdr.h"

typedef struct {
    int64_t step; /* both trajectory formats keep its low 32 bits */
    double time;
    periodic_box box;
    int atom_count;
    const vec3 *x, *v, *f; /* NULL where absent */
} frame;

void trr_write(FILE *out, const frame *fr);

/* `precision` is the number of stored steps in 1 nm. Returns false, with nothing written, if a
 * position is not finite or is too large for that. */
bool xtc_write(FILE *out, const frame *fr, double precision);

#endif
