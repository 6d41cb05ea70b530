/* A step's record on the host, with the terms that follow from the volume alone. */
#ifndef SUNDOG_CORE_ENERGY_RECORD_H
#define SUNDOG_CORE_ENERGY_RECORD_H

#include "core/engine.h"

typedef struct energy_record {
    int64_t step;
    periodic_box box;
    const double *sums; /* over all ranks: the core's of state.h, and those that modules declare */
    double potential;
    double dispersion_energy, dispersion_pressure;
    stress_tensors stress;
} energy_record;

/* The newest `count` of the `kept` records that the steps have made, oldest first. They are of no
 * use if engine_check fails. */
energy_record *energy_records_fetch(engine *e, int64_t kept, int count, arena *pool);

/* Of the engine's present totals, in this box. `room` must have the size of a record in the ring.
 */
energy_record energy_record_of_totals(engine *e, int64_t step, const periodic_box *box,
                                      record_head *room);

/* For a reference pressure in bar. */
static inline double energy_record_pv(const energy_record *record, double pressure)
{
    return pressure * box_volume(&record->box) / BAR_PER_UNIT;
}

#endif
