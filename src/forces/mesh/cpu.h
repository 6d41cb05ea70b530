/* PME on the CPU: spreading charges onto the brick, and gathering forces from it. */
#ifndef SUNDOG_FORCES_MESH_CPU_H
#define SUNDOG_FORCES_MESH_CPU_H

#include "device/cpu/threads.h"
#include "forces/mesh/launchers.h"

/* Starts as {0}. */
typedef struct cpu_spreading {
    int *first_planes; /* with a place for each home slot and MOST_LANES more */
    /* NULL unless each thread spreads its own atoms onto a copy of the brick. */
    float *copies; /* zero between steps */
    bool *starts;  /* for each plane of each copy, whether it is the first of an atom */
} cpu_spreading;

/* Whenever the brick or the number of slots has changed. */
void cpu_spreading_prepare(cpu_spreading *spreading, const local_system *s, int threads);
void cpu_spreading_destroy(cpu_spreading *spreading);

/* These take mesh_arguments. */
void spread_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);
void gather_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);

#endif
