/* A step with STEP_RECORD keeps its box and all its sums in a ring on the back end, until the host
 * collects them. */
#ifndef SUNDOG_CORE_RECORDS_H
#define SUNDOG_CORE_RECORDS_H

#include "base/units.h"
#include "core/state.h"
#include "physics/nonbonded.h"

enum { RECORD_CAPACITY = 256 };

/* The sums follow it, as doubles. */
typedef struct {
    int64_t step;
    periodic_box box;
} record_head;

typedef struct {
    char *bytes;
    int stride;
} record_ring;

/* `number` counts all records ever. */
HOST_DEVICE record_head *record_at(record_ring ring, int64_t number)
{
    return (record_head *)(ring.bytes + number % RECORD_CAPACITY * ring.stride);
}

/* Those of the step under way. From HOOK_AFTER_SUMS on, a module may overwrite its own. */
HOST_DEVICE double *record_sums_now(record_ring ring, const run_state *state)
{
    return (double *)(record_at(ring, state->records_kept) + 1);
}

typedef struct {
    double virial[TENSOR_SIZE], pressure[TENSOR_SIZE];
} stress_tensors;

HOST_DEVICE double pressure_from(double kinetic, double virial, double volume)
{
    return 2 * BAR_PER_UNIT * (kinetic - virial) / volume;
}

HOST_DEVICE stress_tensors stress_of(const double *sums, const uniform_terms *uniform,
                                     double volume)
{
    const double diagonal = (uniform->dispersion_virial - uniform->background / 2) / volume;
    stress_tensors stress;
    UNROLL
    for (int k = 0; k < TENSOR_SIZE; k++) {
        stress.virial[k] = sums[SUM_VIRIAL + k] + (k <= ZZ ? diagonal : 0);
        stress.pressure[k] = pressure_from(sums[SUM_KINETIC + k], stress.virial[k], volume);
    }
    return stress;
}

#endif
