/* Energy files. Write errors stay in the stream, for output_flush to report. */
#ifndef SUNDOG_FORMATS_EDR_H
#define SUNDOG_FORMATS_EDR_H

#include "formats/xdr.h"

typedef struct {
    const char *name, *unit;
    double value;
    /* Over the frame's samples. gmx energy takes its averages and fluctuations from these. */
    double sum, squared_deviations;
} edr_term;

typedef struct {
    int64_t step;
    double time, dt;
    int64_t steps; /* since the frame before */
    int samples;   /* in the sums */
} edr_frame;

void edr_write_names(FILE *out, const edr_term *terms, int count);
void edr_write_frame(FILE *out, const edr_frame *fr, const edr_term *terms, int count);

#endif
