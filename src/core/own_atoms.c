#include "core/own_atoms.h"

#include "domain/planes.h"

/* Counts them, and stores them if `records` has bytes. */
static int visit_own_atoms(const md_system *sys, const host_tables *tables, const md_state *state,
                           const domain_layout *layout, const float *planes, atom_list records)
{
    const topology *top = &sys->top;
    const periodic_box box = state_box(state);
    int count = 0;
    int placed = -1; /* the anchor that `place` is of */
    group_place place = {0};
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        for (int i = 0, id = m.first_atom; i < m.type->atom_count; i++, id++) {
            const int kind = tables_kind(tables, top, &m, i);
            const int anchor = id + tables->tables.kinds[kind].anchor_offset;
            if (anchor != placed) {
                place = planes_place(layout->cells, planes, &box, state->x[anchor]);
                placed = anchor;
            }
            if (place.owner == layout->rank && records.bytes) {
                *atom_list_at(records, count) = (atom_record){
                    .x = vec3_sub(state->x[id], place.shift),
                    .id = id,
                    .v = state->v[id],
                    .kind = kind,
                    .groups = groups_packed(tables_groups_of(sys, id)),
                    .owner = place.owner,
                    .anchor = anchor,
                    .energy_group = grouping_of_atom(&top->groupings[GROUPING_ENERGY], id)};
            }
            count += place.owner == layout->rank;
        }
    }
    return count;
}

atom_list own_atoms_of(const md_system *sys, const host_tables *tables, const md_state *state,
                       const domain_layout *layout, const float *planes,
                       const declarations *declared)
{
    atom_list records = {.arrays = declared->array_count};
    records.count = visit_own_atoms(sys, tables, state, layout, planes, records);
    records.bytes = memory_alloc((size_t)records.count, atom_list_stride(records));
    visit_own_atoms(sys, tables, state, layout, planes, records);
    for (int array = 0; array < records.arrays; array++) {
        for (int i = 0; declared->initial_arrays[array] && i < records.count; i++) {
            atom_record *record = atom_list_at(records, i);
            atom_record_arrays(record)[array] = declared->initial_arrays[array][record->id];
        }
    }
    return records;
}
