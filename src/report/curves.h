/* The energy terms that a report shows, gathered from a run's energy files. */
#ifndef SUNDOG_REPORT_CURVES_H
#define SUNDOG_REPORT_CURVES_H

#include "formats/edr_read.h"
#include "report/series.h"

typedef enum {
    CURVE_POTENTIAL,
    CURVE_KINETIC,
    CURVE_TOTAL,
    CURVE_CONSERVED,
    CURVE_TEMPERATURE,
    CURVE_PRESSURE,
    CURVE_DENSITY,
    CURVE_COUNT,
} curve_kind;

/* Values that are not finite are left out of all figures. */
typedef struct {
    series shape; /* of the frames' values, over time in ps */
    double last;
    /* Over all samples, those between frames too, as gmx energy has them. */
    double samples, mean, squared_deviations;
    /* For a straight line through the frames. */
    struct {
        double count, time, value, time_time, time_value; /* means, and sums about them */
    } fit;
} curve;

/* Starts as {0}. */
typedef struct {
    curve of[CURVE_COUNT]; /* a term that the files lack has no values */
    int64_t frames;
    edr_frame first, last;
    bool is_unordered; /* the time does not always advance, as in some reruns */
    bool is_cut;
} curves;

/* Adds the file's frames up to the first that is at `end_step`, where a later file takes over.
 * `is_mapped` lets it give back the memory of what it has read. */
bool curves_add(curves *all, edr_reader *file, int64_t end_step, bool is_mapped, error *err);

/* From the files of a run's parts, in order. */
bool curves_read(curves *all, const char *const *paths, int count, error *err);

/* These are NaN if there are too few values. The slope is per ps. */
double curve_mean(const curve *c);
double curve_deviation(const curve *c);
double curve_slope(const curve *c);

#endif
