/* PME on the CPU: spreading charges onto the brick, and gathering forces from it. */
#ifndef SUNDOG_FORCES_MESH_CPU_H
#define SUNDOG_FORCES_MESH_CPU_H

#include "device/cpu/threads.h"
#include "forces/mesh/launchers.h"

/* These take mesh_arguments. */
void spread_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);
void gather_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);

#endif
