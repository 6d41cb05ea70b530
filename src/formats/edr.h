/* Energy files. Write errors stay in the stream, for output_flush to report. */
#ifndef SUNDOG_FORMATS_EDR_H
#define SUNDOG_FORMATS_EDR_H

#include "formats/edr_format.h"
#include "formats/xdr.h"

typedef struct {
    const char *name, *unit;
    double value;
    /* Over the frame's samples. gmx energy takes its averages and fluctuations from these. */
    double sum, squared_deviations;
} edr_term;

/* A frame can carry blocks, each a few lists of numbers. */
enum { EDR_BLOCK_DH_HEADER = 4, EDR_BLOCK_DH_HISTOGRAM, EDR_BLOCK_DH_SAMPLES, EDR_BLOCK_AWH };

typedef struct {
    int type;
    int count;
    const void *values; /* int32_t, float, double or int64_t */
} edr_list;

typedef struct {
    int id, list_count;
    const edr_list *lists;
} edr_block;

/* Numbers that wait for a frame's blocks. */
typedef struct {
    int series, count;
    double start_time; /* of the first sample */
    float *values;     /* a row of all series for each sample */
} edr_samples;

typedef struct {
    int64_t step;
    double time, dt;
    int64_t steps; /* since the frame before */
    int samples;   /* in the sums */
    int block_count;
    edr_block *blocks;
} edr_frame;

void edr_write_names(FILE *out, const edr_term *terms, int count);
void edr_write_frame(FILE *out, const edr_frame *fr, const edr_term *terms, int count);

#endif
