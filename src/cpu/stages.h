/* OpenMP loops around the shared stages. Work is dealt out statically, so a run can repeat to the
 * bit with the same ranks and threads. */
#ifndef SUNDOG_CPU_STAGES_H
#define SUNDOG_CPU_STAGES_H

#include "cpu/threads.h"

void cpu_update_and_send(const local_system *s, const cpu_threads *threads, step_kind kind);

void cpu_run_shared(const local_system *s, const cpu_threads *threads, stage which, step_kind kind);

#endif
