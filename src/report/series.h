/* A quantity along a run of any length, in fixed memory. When the bins are used up, neighbours
 * merge. They keep their extremes, so no spike is lost. */
#ifndef SUNDOG_REPORT_SERIES_H
#define SUNDOG_REPORT_SERIES_H

#include "base/portable.h"

enum { SERIES_BINS = 512 };

typedef struct {
    double begin, end;
    double low, high, mean;
    double weight; /* 0 if no value in it was finite */
} series_bin;

/* Starts as {0}. */
typedef struct {
    int64_t values, non_finite;
    int merges; /* a full bin has 2^merges values */
    int count;
    series_bin bins[SERIES_BINS];
} series;

/* Within the range of a float, so that squares and differences are finite too. */
bool series_accepts(double value);

/* A value at a point, or one that holds from `begin` to `end` and is weighted by that length. */
void series_add(series *s, double begin, double end, double value);

/* All bins as one. */
series_bin series_whole(const series *s);

/* Puts each bin at the numbers of its values, from 0. */
void series_renumber(series *s);

#endif
