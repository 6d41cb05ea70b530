#include "core/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void snapshot_reserve(snapshot *taken, const engine *e)
{
    const size_t count =
        (size_t)e->s.home_slots * (size_t)(e->ranks->rank == 0 ? e->ranks->count : 1);
    if (count != taken->count) {
        memory_free(taken->atoms);
        *taken = (snapshot){memory_alloc(count, sizeof *taken->atoms), count};
    }
}

static bool gather(snapshot *taken, engine *e, error *err)
{
    engine_check(e, err);
    if (!ranks_agree(e->ranks, err)) {
        return false;
    }
    ranks_gather(e->ranks, taken->atoms, e->s.home_slots, sizeof *taken->atoms);
    return true;
}

/* The atoms are widened where they have landed, so the last goes first. */
static bool fetch_without_forces(snapshot *taken, engine *e, const kept_atom *on_device, error *err)
{
    snapshot_reserve(taken, e);
    e->device->download(e->device, taken->atoms, on_device,
                        (size_t)e->s.home_slots * sizeof *on_device);
    for (int slot = e->s.home_slots - 1; slot >= 0; slot--) {
        kept_atom atom;
        memcpy(&atom, (const char *)taken->atoms + (size_t)slot * sizeof atom, sizeof atom);
        taken->atoms[slot] = (snapshot_atom){atom.id, atom.x, .v = atom.v};
    }
    return gather(taken, e, err);
}

bool snapshot_fetch(snapshot *taken, engine *e, error *err)
{
    if (!e->gives_forces) {
        return fetch_without_forces(taken, e, e->s.snapshot_without_forces, err);
    }
    snapshot_reserve(taken, e);
    e->device->download(e->device, taken->atoms, e->s.snapshot,
                        (size_t)e->s.home_slots * sizeof *taken->atoms);
    return gather(taken, e, err);
}

bool snapshot_fetch_kept(snapshot *taken, engine *e, error *err)
{
    return fetch_without_forces(taken, e, e->s.kept, err);
}

bool snapshot_order(const snapshot *taken, int atom_count, int64_t step, vec3 *x, vec3 *v, vec3 *f,
                    error *err)
{
    int64_t seen = 0;
    bool finite = true;
    for (const snapshot_atom *atom = taken->atoms; atom < taken->atoms + taken->count; atom++) {
        if (atom->id >= 0 && atom->id < atom_count) {
            x[atom->id] = atom->x;
            v[atom->id] = atom->v;
            if (f) {
                f[atom->id] = atom->f;
            }
            seen += 1 + atom->id;
            finite &= isfinite(vec3_norm2(atom->x) + vec3_norm2(atom->v) + vec3_norm2(atom->f));
        }
    }
    return (finite && seen == (int64_t)atom_count * (atom_count + 1LL) / 2) ||
           error_set(err, STATUS_FAILED,
                     "step %" PRId64 ": the state has lost atoms or is not finite", step);
}

void snapshot_fetch_records(snapshot *taken, engine *e)
{
    snapshot_reserve(taken, e);
    const atom_list records = engine_read_records(e);
    for (int i = 0; i < records.count; i++) {
        const atom_record *record = atom_list_at(records, i);
        taken->atoms[i] = (snapshot_atom){record->id, record->x, .v = record->v};
    }
    memory_free(records.bytes);
    ranks_gather(e->ranks, taken->atoms, records.count, sizeof *taken->atoms);
}
