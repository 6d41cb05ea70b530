/* Each thread's share of the work, and the forces and sums of its own that it adds to. */
#ifndef SUNDOG_DEVICE_CPU_THREADS_H
#define SUNDOG_DEVICE_CPU_THREADS_H

#include "device/cpu/instruction_sets.h"
#include "device/stage.h"

/* Lists are sorted by type, so sharing them out in small pieces balances the threads. */
enum { ITEMS_PER_TURN = 128 };

typedef struct cpu_threads {
    int count;
    instruction_set instructions;
    int slots;
    vec4 *forces; /* of each thread but the first, which scatters to the array itself */
} cpu_threads;

/* `slots` is a multiple of 8. A scatter may touch 8 more. */
void cpu_threads_resize(cpu_threads *threads, int slots);

typedef struct {
    int begin, end;
} cpu_share;

/* These are for the calling thread of a parallel region. */
cpu_share cpu_share_of(int items);
/* Of the items from `begin` to before `end`, in whole vectors as far as they go. */
cpu_share cpu_share_of_vectors(int lanes, int begin, int end);
stage_context cpu_context(const cpu_threads *threads, const stage_launch *launch);

/* Adds the threads' forces to `f`, and clears them. */
void cpu_threads_merge(const cpu_threads *threads, vec4 *f);

#endif
