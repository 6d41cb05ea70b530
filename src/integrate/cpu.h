/* The update on the CPU. */
#ifndef SUNDOG_INTEGRATE_CPU_H
#define SUNDOG_INTEGRATE_CPU_H

#include "device/cpu/threads.h"

/* These stand in for the stages of integrate/update.h, with the same arguments. The update takes
 * waters and single atoms a vector at a time, where the step allows. */
void update_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads);
void propose_coupled_on_cpu(const void *arguments, const stage_launch *launch,
                            const cpu_threads *threads);

#endif
