/* The pair forces' stages, for each back end. */
#ifndef SUNDOG_FORCES_PAIR_LAUNCHERS_H
#define SUNDOG_FORCES_PAIR_LAUNCHERS_H

#include "core/local.h"

typedef struct {
    const local_system *s;
    int first_zone, end_zone;
    const struct cpu_pairs *cpu;
} pair_arguments;

GPU_LAUNCHER(pairs_on_gpu);
GPU_LAUNCHER(prune_on_gpu);

extern const stage group_energies_stage; /* takes the local_system */

#endif
