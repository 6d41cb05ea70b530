/* Trajectory files. Write errors stay in the stream, for output_flush to report. */
#ifndef SUNDOG_FORMATS_FRAME_H
#define SUNDOG_FORMATS_FRAME_H

#include "formats/xdr.h"

/* A .gro or a .g96 lists a box as its diagonal and, unless it is rectangular, the other six. */
enum { LISTED_BOX_NUMBERS = 9 };

static inline int listed_box_numbers(const periodic_box *box)
{
    return box->b.x != 0 || box->c.x != 0 || box->c.y != 0 ? LISTED_BOX_NUMBERS : 3;
}

typedef struct {
    int64_t step; /* both trajectory formats keep its low 32 bits */
    double time;
    periodic_box box;
    int atom_count;
    const vec3 *x, *v, *f; /* NULL where absent */
    double lambda;         /* only a .trr has it, and it is not read */
} frame;

void trr_write(FILE *out, const frame *fr);

/* `precision` is the number of stored steps in 1 nm. Returns false, with nothing written, if a
 * position is not finite or is too large for that. */
bool xtc_write(FILE *out, const frame *fr, double precision);

/* As a reader gives it. Every number is finite, and all frames of a file have one number of atoms,
 * which may be 0. The box is as stored: it may be zero, or not in reduced form. What is absent is
 * zero. */
typedef struct {
    frame frame;
    bool has_step, has_time, has_box;
} stored_frame;

#endif
