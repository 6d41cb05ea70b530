#include "core/core_stages.h"

#include "core/access.h"
#include "device/define_stage.h"

/* For each home slot. */
STAGE_CODE void stage_fold_forces(const local_system *s, int slot, stage_context context)
{
    s->f[slot] = vec4_of(take_scattered(s, s->f, slot), 0);
    (void)context;
}

/* For each sum. */
STAGE_CODE void stage_collect(const local_system *s, int index, stage_context context)
{
    s->totals[index] = sums_take(s->sums, index);
    (void)context;
}

/* The same, but the sums go on. */
STAGE_CODE void stage_preview(const local_system *s, int index, stage_context context)
{
    s->totals[index] = s->sums.values[index] = sums_take(s->sums, index);
    (void)context;
}

/* For each sum, once it is that of all ranks. */
STAGE_CODE void stage_record(const local_system *s, int index, stage_context context)
{
    if (index == 0) {
        record_head *head = record_at(s->records, s->state->records_kept);
        head->step = context_step(context);
        head->box = s->state->box;
    }
    record_sums_now(s->records, s->state)[index] = s->totals[index];
}

/* For each home slot: the state that trajectory files get, taken just before the update. With
 * a detail it clears the forces, as no update will. */
STAGE_CODE void stage_snapshot(const local_system *s, int slot, stage_context context)
{
    if (slot == 0) {
        s->state->snapshot_box = s->state->box;
        s->state->snapshot_lambda_state = (int)s->state->coupling.lambda_state;
    }
    const kept_atom atom = {s->tags[slot].id, position_of(s, slot), vec4_xyz(s->v[slot])};
    if (s->snapshot) {
        const snapshot_atom with_force = {atom.id, atom.x, atom.v, vec4_xyz(s->f[slot])};
        s->snapshot[slot] = with_force;
    } else {
        s->snapshot_without_forces[slot] = atom;
    }
    if (context.detail) {
        take_vector(&s->f[slot]);
    }
}

/* Once, after a graph's steps. Nothing else moves the clock, so forces can be found again. */
STAGE_CODE void stage_advance(const advance_arguments *a, int index, stage_context context)
{
    a->state->clock.step += a->steps;
    a->state->records_kept += a->records;
    (void)index;
    (void)context;
}

DEFINE_STAGE(fold_forces, local_system);
DEFINE_STAGE(collect, local_system);
DEFINE_STAGE(preview, local_system);
DEFINE_STAGE(record, local_system);
DEFINE_STAGE(snapshot, local_system);
DEFINE_STAGE(advance, advance_arguments);
