/* Times fills of one size, by one transport and route. */
#ifndef HALO_BENCH_TIMING_H
#define HALO_BENCH_TIMING_H

#include "harness.h"

enum { ENTRY_BYTES = 16 };

typedef struct {
    halo_route route;
    int entries; /* that each rank sends */
    bool scattered;
    double seconds; /* to spend on each figure */
} bench_case;

typedef struct {
    double fill;     /* seconds, on the slowest rank */
    double host_cpu; /* seconds of all a rank's threads, for each fill */
    double overlap;  /* the share of a fill that work of the same length hides */
} bench_result;

/* Collective. Ends the job if a ghost is wrong. */
bench_result time_case(const harness *h, halo_context *context, bench_case which);

#endif
