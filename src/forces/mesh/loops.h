/* The CPU's inner loops over the mesh. Each does one thread's share. */
#ifndef SUNDOG_FORCES_MESH_LOOPS_H
#define SUNDOG_FORCES_MESH_LOOPS_H

#include "core/local.h"
#include "device/cpu/threads.h"

typedef struct {
    /* Notes the first plane of the brick that each slot touches, or -1 for none. */
    void (*find_planes)(const local_system *s, int begin, int end, int *first_planes);
    /* Adds the charges of these slots to these planes of `charges`, which is laid out as the brick.
     */
    void (*spread)(const local_system *s, const int *first_planes, cpu_share slots,
                   cpu_share planes, float *charges);
    void (*gather)(const local_system *s, int begin, int end);
} mesh_loops;

SIMD_DECLARE(mesh_loops, mesh_loops);

#endif
