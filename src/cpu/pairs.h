/* Pair forces on the CPU, with a table of kernels for each instruction set. */
#ifndef SUNDOG_CPU_PAIRS_H
#define SUNDOG_CPU_PAIRS_H

#include "base/error.h"
#include "cpu/stages.h"

/* Each works on one cluster's list. */
typedef struct {
    const char *name;
    void (*prune)(const local_system *s, int cluster);
    void (*forces)(const local_system *s, int cluster, stage_context context);
} pair_kernels;

extern const pair_kernels pair_kernels_portable, pair_kernels_avx2, pair_kernels_avx512;

/* The best that this processor runs, or the one that SUNDOG_SIMD names. NULL on failure. */
const pair_kernels *pair_kernels_choose(error *err);

/* For the clusters [begin, end). */
void cpu_pairs(const local_system *s, const cpu_threads *threads, const pair_kernels *kernels,
               int begin, int end, step_kind kind);

#endif
