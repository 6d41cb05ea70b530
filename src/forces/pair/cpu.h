/* Pair forces on the CPU. Each thread takes clusters that follow each other, so it touches only the
 * part of the box around them. */
#ifndef SUNDOG_FORCES_PAIR_CPU_H
#define SUNDOG_FORCES_PAIR_CPU_H

#include "base/memory.h"
#include "device/cpu/threads.h"
#include "forces/pair/loops.h"

/* Starts as {0}. */
typedef struct cpu_pairs {
    lj_rows lj;
    int *cuts; /* for each zone, the first cluster of each thread and the end, as last pruned */
    struct ALIGNED(CACHE_LINE) {
        int next;
    } * cursors; /* in each thread's clusters */
    bool threads_help;
} cpu_pairs;

/* With `threads_help`, a thread that is done takes clusters from the others, so the order of sums
 * differs from run to run. */
void cpu_pairs_create(cpu_pairs *pairs, const local_system *s, int threads, bool threads_help);
void cpu_pairs_destroy(cpu_pairs *pairs);

/* For the clusters of one zone. */
void cpu_pairs_run(const cpu_pairs *pairs, const local_system *s, const cpu_threads *threads,
                   int zone, const stage_launch *launch);

#endif
