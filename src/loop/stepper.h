/* All that takes part in the steps of one domain. */
#ifndef SUNDOG_LOOP_STEPPER_H
#define SUNDOG_LOOP_STEPPER_H

#include "core/module.h"
#include "core/partition.h"
#include "forces/listed/listed.h"
#include "forces/mesh/mesh.h"
#include "forces/pair/pair.h"
#include "plan/schedule.h"

/* An engine with its force field and its modules. */
typedef struct {
    engine e;
    pair_forces pairs;
    mesh_forces mesh;
    listed_forces listed;
    const module *on_host; /* NULL unless stepper_start_host has found one */
} stepper;

/* Collective. `types` ends with a NULL. The stepper must stay in place, and stepper_destroy must
 * follow even after a failure. The back end stays the caller's. */
bool stepper_create(stepper *s, backend *device, rank_set *ranks, const engine_input *in,
                    const module_type *const *types, error *err);
/* As engine_destroy. It accepts zeros, and leaves them. */
void stepper_destroy(stepper *s, bool is_stranded);

/* Collective. These start and finish the module that has a host_part, if there is one. Steps before
 * the first, as those of a replay, go without it. */
bool stepper_start_host(stepper *s, error *err);
bool stepper_finish_host(stepper *s, error *err);

/* What the schedule and the modules ask of this step of dynamics. */
step_kind stepper_kind(const stepper *s, const schedule *steps, int64_t step);

#endif
