/* Each thread's share of the work, and the forces and sums of its own that it adds to. */
#ifndef SUNDOG_CPU_THREADS_H
#define SUNDOG_CPU_THREADS_H

#include "cpu/kernels.h"
#include "stages/stages.h"

typedef struct {
    int count;
    const cpu_kernels *kernels;
    vec4 *forces; /* of each thread but the first, which uses the system's */
    size_t stride;
} cpu_threads;

void cpu_threads_resize(cpu_threads *threads, const local_system *s);

typedef struct {
    int begin, end;
} cpu_share;

/* These three are for the calling thread of a parallel region. */
cpu_share cpu_share_of(int items);
double *cpu_sums(const local_system *s);
stage_context cpu_threads_context(const cpu_threads *threads, const local_system *s,
                                  step_kind kind);

/* Adds the threads' forces to the system's, and clears them. */
void cpu_threads_merge(const cpu_threads *threads, const local_system *s);

#endif
