#include "core/energy_record.h"

static energy_record complete(const engine *e, record_head *head)
{
    const uniform_terms *uniform = &e->s.uniform;
    const double volume = box_volume(&head->box);
    double *sums = (double *)(head + 1);
    sums[ENERGY_COULOMB] += uniform->self_energy;
    sums[ENERGY_MESH] += uniform->background / volume;
    energy_record record = {
        head->step,
        head->box,
        sums,
        .dispersion_energy = uniform->dispersion_offset + uniform->dispersion_energy / volume +
                             sums[SUM_DISPERSION_ENERGY],
        .dispersion_pressure = pressure_from(
            0, uniform->dispersion_virial / volume + sums[SUM_DISPERSION_VIRIAL], volume),
        .stress = stress_of(sums, uniform, volume)};
    record.potential = record.dispersion_energy;
    for (int k = 0; k < ENERGY_COUNT; k++) {
        record.potential += sums[k];
    }
    for (int i = 0; i < e->declared.energy_count; i++) {
        const declared_energy *term = &e->declared.energies[i];
        record.potential += term->role == ENERGY_IS_POTENTIAL ? sums[term->sum] : 0;
    }
    return record;
}

energy_record *energy_records_fetch(engine *e, int64_t kept, int count, arena *pool)
{
    const record_ring ring = e->s.records;
    const record_ring copy = {arena_alloc(pool, (size_t)count, (size_t)ring.stride), ring.stride};
    for (int done = 0, run = 0; done < count; done += run) {
        const int64_t next = kept - count + done;
        run = int_min(count - done, RECORD_CAPACITY - (int)(next % RECORD_CAPACITY));
        e->device->download(e->device, record_at(copy, done), record_at(ring, next),
                            (size_t)run * (size_t)ring.stride);
    }
    energy_record *records = ARENA_NEW(pool, energy_record, count);
    for (int i = 0; i < count; i++) {
        records[i] = complete(e, record_at(copy, i));
    }
    return records;
}

energy_record energy_record_of_totals(engine *e, int64_t step, const periodic_box *box,
                                      record_head *room)
{
    *room = (record_head){step, *box};
    e->device->download(e->device, room + 1, e->s.totals, (size_t)e->s.sum_count * sizeof(double));
    return complete(e, room);
}
