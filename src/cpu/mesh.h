/* Spreading and gathering on the CPU. */
#ifndef SUNDOG_CPU_MESH_H
#define SUNDOG_CPU_MESH_H

#include "stages/local.h"

void cpu_spread(const local_system *s, int threads);
void cpu_gather(const local_system *s, int threads);

#endif
