/* PME on the CPU: spreading charges onto the brick, and gathering forces from it. */
#ifndef SUNDOG_CPU_MESH_H
#define SUNDOG_CPU_MESH_H

#include "cpu/threads.h"

/* `first_planes` is for its own use, with a place for each home slot and MOST_LANES more. */
void cpu_spread(const local_system *s, const cpu_threads *threads, int *first_planes);
void cpu_gather(const local_system *s, const cpu_threads *threads);

#endif
