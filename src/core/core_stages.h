/* The stages that every simulation has, whatever its modules. */
#ifndef SUNDOG_CORE_CORE_STAGES_H
#define SUNDOG_CORE_CORE_STAGES_H

#include "core/local.h"

/* These take the local_system. */
extern const stage fold_forces_stage, collect_stage, preview_stage, record_stage, snapshot_stage;

typedef struct {
    run_state *state;
    int steps, records;
} advance_arguments;
extern const stage advance_stage;

#endif
