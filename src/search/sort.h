/* The first part of a search: atoms go to their owners and into spatial order.
 *
 * The cell is cut into upright columns, each sorted by z and then by global number. So the order
 * depends on the state alone, although threads reach the bins in any order. */
#ifndef SUNDOG_SEARCH_SORT_H
#define SUNDOG_SEARCH_SORT_H

#include "core/access.h"

/* For each home slot: keeps the atom as it is, and copies it to its record, wrapped into the box
 * with its group. */
STAGE_CODE void stage_pack(const local_system *s, int slot, stage_context context)
{
    const atom_tag tag = s->tags[slot];
    atom_record *record = atom_list_at(s->sort.records, slot);
    const vec3 x = position_of(s, slot);
    const kept_atom atom = {tag.id, x, vec4_xyz(s->v[slot])};
    s->kept[slot] = atom;
    record->id = tag.id;
    if (tag.id < 0) {
        return;
    }
    record->anchor = tag.id + s->tables.kinds[tag.kind].anchor_offset;
    const vec3 anchor = record->anchor == tag.id ? x : position_of(s, slot_of(s, record->anchor));
    if (!(vec3_norm2(vec3_sub(x, anchor)) <= s->group_radius * s->group_radius)) {
        halt_search(s, FAULT_STRETCHED, tag.id);
    }
    const group_place place = planes_place(s->layout.cells, s->planes, &s->state->box, anchor);
    record->x = vec3_sub(x, place.shift);
    record->v = atom.v;
    record->kind = tag.kind;
    record->groups = s->v[slot].w;
    record->owner = place.owner;
    record->energy_group = tag.energy_group;
    for (int array = 0; array < s->sort.records.arrays; array++) {
        atom_record_arrays(record)[array] = local_array(s, array)[slot];
        (void)context;
    }
}

/* For each home record: lists it for the neighbour that now owns it. */
STAGE_CODE void stage_route(const local_system *s, int index, stage_context context)
{
    const atom_record *record = atom_list_at(s->sort.records, index);
    if (record->id < 0 || record->owner == s->layout.rank) {
        return;
    }
    const cell_offset hops = layout_hops_to(&s->layout, record->owner);
    bool in_range = true;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        in_range &= request_room(s, CAPACITY_HOPS + axis, int_max(hops.at[axis], -hops.at[axis]));
    }
    if (!in_range) {
        return;
    }
    const int link = layout_neighbour_at(&s->layout, hops);
    const int turn = atomic_add(&s->state->search.migrants[link], 1);
    if (request_room(s, CAPACITY_MIGRANTS, turn + 1)) {
        s->sort.migration.export_indices[link * s->capacity[CAPACITY_MIGRANTS] + turn] = index;
        atomic_raise(&s->sort.migration.export_counts[link], turn + 1);
    }
    (void)context;
}

STAGE_CODE bool record_is_ours(const local_system *s, int index)
{
    if (index < s->home_slots) {
        return atom_list_at(s->sort.records, index)->id >= 0 &&
               atom_list_at(s->sort.records, index)->owner == s->layout.rank;
    }
    const int inbox = s->capacity[CAPACITY_MIGRANTS];
    const int arrival = index - s->home_slots;
    return arrival % inbox < s->sort.migration.import_counts[arrival / inbox];
}

/* For each record: counts it in its bin, a short piece of a column. */
STAGE_CODE void stage_bin(const local_system *s, int index, stage_context context)
{
    const local_sort *sort = &s->sort;
    if (!record_is_ours(s, index)) {
        sort->record_bin[index] = -1;
        return;
    }
    const column_grid *grid = &s->state->search.grids[0];
    const vec3 x = atom_list_at(sort->records, index)->x;
    const int column = columns_index(grid, 0, x.x) * grid->count[1] + columns_index(grid, 1, x.y);
    const int bin = column * grid->count[2] + columns_index(grid, 2, x.z);
    sort->record_bin[index] = bin;
    sort->record_turn[index] = atomic_add(&sort->bin_start[bin], 1);
    (void)context;
}

/* For each record, and each column: gathers the members of the bins, and counts clusters. */
STAGE_CODE void stage_enrol(const local_system *s, int i, stage_context context)
{
    const local_sort *sort = &s->sort;
    if (i < sort->records.count && sort->record_bin[i] >= 0) {
        sort->bin_members[sort->bin_start[sort->record_bin[i]] + sort->record_turn[i]] = i;
    }
    const column_grid *grid = &s->state->search.grids[0];
    if (i < columns_count(grid)) {
        const int *bins = sort->bin_start + (size_t)i * (size_t)grid->count[2];
        sort->column_start[i] = int_ceil_div(bins[grid->count[2]] - bins[0], CLUSTER_SIZE);
    } else if (i < s->capacity[CAPACITY_COLUMNS]) {
        sort->column_start[i] = 0;
    }
    (void)context;
}

STAGE_CODE int rank_in_bin(const local_sort *sort, int bin, const atom_record *record)
{
    int rank = 0;
    for (int k = sort->bin_start[bin]; k < sort->bin_start[bin + 1]; k++) {
        const atom_record *other = atom_list_at(sort->records, sort->bin_members[k]);
        rank += other->x.z < record->x.z || (other->x.z == record->x.z && other->id < record->id);
    }
    return rank;
}

/* For each record: puts the atom in its slot. */
STAGE_CODE void stage_place(const local_system *s, int index, stage_context context)
{
    const local_sort *sort = &s->sort;
    const int clusters = sort->column_start[s->capacity[CAPACITY_COLUMNS]];
    const int bin = sort->record_bin[index];
    if (index == 0 && request_room(s, CAPACITY_ZONE, clusters)) {
        s->state->search.clusters = clusters;
    }
    if (bin < 0 || clusters > s->capacity[CAPACITY_ZONE]) {
        return;
    }
    const atom_record record = *atom_list_at(sort->records, index);
    const int bins_per_column = s->state->search.grids[0].count[2];
    const int column = bin / bins_per_column;
    const int below = sort->bin_start[bin] - sort->bin_start[bin - bin % bins_per_column];
    const int slot =
        sort->column_start[column] * CLUSTER_SIZE + below + rank_in_bin(sort, bin, &record);
    const atom_tag tag = {record.id, record.kind, column, record.energy_group};
    s->tags[slot] = tag;
    s->xq[slot] = vec4_of(record.x, s->tables.kinds[record.kind].charge);
    s->v[slot] = vec4_of(record.v, record.groups);
    for (int array = 0; array < sort->records.arrays; array++) {
        local_array(s, array)[slot] = atom_record_arrays(atom_list_at(sort->records, index))[array];
        (void)context;
    }
}

#endif
