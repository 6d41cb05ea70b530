/* The part of a search that finds the remote atoms of core/remote.h, and then lists the coupled
 * constraints and the virtual sites. Which atoms are wanted follows from the topology alone. */
#ifndef SUNDOG_SEARCH_REMOTE_ATOMS_H
#define SUNDOG_SEARCH_REMOTE_ATOMS_H

#include "core/access.h"

/* -1 if another rank owns the atom. */
STAGE_CODE int home_slot_of(const local_system *s, int id)
{
    const int slot = slot_of(s, id);
    return slot < s->home_slots ? slot : -1;
}

STAGE_CODE slot_entry *request_entry(const local_system *s, int id, int probe)
{
    const int bits = s->remote.table_bits;
    return &s->remote.table[(hash_of_id(id, bits) + (unsigned)probe) & ((1U << bits) - 1)];
}

/* NULL if the atom is not wanted. */
STAGE_CODE atom_request *request_of(const local_system *s, int id)
{
    for (int probe = 0;; probe++) {
        const slot_entry entry = *request_entry(s, id, probe);
        if (entry.id_plus_one == id + 1 || entry.id_plus_one == 0) {
            return entry.id_plus_one ? &s->remote.requests[entry.slot] : NULL;
        }
    }
}

/* Does nothing for an atom that is wanted already. The table fills up only after an overflow. */
STAGE_CODE void add_request(const local_system *s, atom_request request)
{
    for (int probe = 0; probe < 1 << s->remote.table_bits; probe++) {
        slot_entry *entry = request_entry(s, request.id, probe);
        const int before = atomic_set_if_zero(&entry->id_plus_one, request.id + 1);
        if (before == 0) {
            const int turn = atomic_add(&s->state->search.requests, 1);
            entry->slot = turn;
            if (request_room(s, CAPACITY_REQUESTS, turn + 1)) {
                s->remote.requests[turn] = request;
            }
        }
        if (before == 0 || before == request.id + 1) {
            return;
        }
    }
}

/* For each index of the longest array. `offsets` gets a mark for each neighbour and home cluster.
 */
STAGE_CODE void stage_forget_requests(const local_system *s, int i, stage_context context)
{
    if (i < 1 << s->remote.table_bits) {
        s->remote.table[i].id_plus_one = 0;
    }
    if (i < s->capacity[CAPACITY_REQUESTS]) {
        s->remote.requests[i].pass = 0;
    }
    if (i < local_answer_places(s)) {
        s->offsets[i] = 0;
    }
    (void)context;
}

STAGE_CODE void request_dependencies(const local_system *s, int id, int kind, int pass)
{
    const atom_kind *of = &s->tables.kinds[kind];
    for (int d = of->dependency_start; d < of->dependency_end; d++) {
        const dependency on = s->tables.dependencies[d];
        if ((on.type >= TERM_SITE) == (pass > s->remote.chain_passes) &&
            home_slot_of(s, id + on.offset) < 0) {
            const atom_request request = {id + on.offset, on.kind, pass, -1};
            add_request(s, request);
        }
    }
}

/* The detail is the pass. Those for chains come before those for sites. The first of each is for
 * each home slot. */
STAGE_CODE void stage_request_first(const local_system *s, int slot, stage_context context)
{
    const atom_tag tag = s->tags[slot];
    if (tag.id >= 0) {
        request_dependencies(s, tag.id, tag.kind, context.detail);
    }
}

/* The others are for each request, and go one step further from those of the pass before. */
STAGE_CODE void stage_request_further(const local_system *s, int index, stage_context context)
{
    const atom_request *request = &s->remote.requests[index];
    if (request->pass == context.detail - 1) {
        request_dependencies(s, request->id, request->kind, context.detail);
    }
}

/* For each neighbour. All get all requests, since any may be the owner. */
STAGE_CODE void stage_send_requests(const local_system *s, int neighbour, stage_context context)
{
    s->remote.asking.export_counts[neighbour] = s->state->search.requests;
    (void)context;
}

/* For each neighbour and each of its requests. */
STAGE_CODE void stage_mark_answers(const local_system *s, int i, stage_context context)
{
    const int inbox = s->capacity[CAPACITY_REQUESTS];
    const int neighbour = i / inbox;
    const int slot = i % inbox < s->remote.asking.import_counts[neighbour]
                         ? home_slot_of(s, s->remote.requests[inbox + i].id)
                         : -1;
    if (slot >= 0) {
        atomic_raise(&s->offsets[neighbour * s->capacity[CAPACITY_ZONE] + slot / CLUSTER_SIZE], 1);
    }
    (void)context;
}

/* For each neighbour and each home cluster. */
STAGE_CODE void stage_list_answers(const local_system *s, int i, stage_context context)
{
    const int clusters = s->capacity[CAPACITY_ZONE];
    const int cluster = i % clusters;
    const int neighbour = i / clusters;
    const int room = s->capacity[CAPACITY_ANSWERS];
    const int *offsets = s->offsets + (i - cluster);
    const int count = offsets[clusters] - offsets[0];
    if (cluster == 0 && request_room(s, CAPACITY_ANSWERS, count)) {
        s->remote.answering.export_counts[neighbour] = count;
    }
    if (offsets[cluster + 1] > offsets[cluster] && count <= room) {
        s->remote.answering.export_indices[neighbour * room + offsets[cluster] - offsets[0]] =
            cluster;
    }
    (void)context;
}

/* For each remote slot. Those that hold no wanted atom become padding. */
STAGE_CODE void stage_take_answers(const local_system *s, int i, stage_context context)
{
    const int room = s->capacity[CAPACITY_ANSWERS];
    const int cluster = i / CLUSTER_SIZE;
    const int slot = local_remote_start(s) + i;
    const bool has_arrived = cluster % room < s->remote.answering.import_counts[cluster / room];
    atom_request *request =
        has_arrived && s->tags[slot].id >= 0 ? request_of(s, s->tags[slot].id) : NULL;
    if (request) {
        request->slot = slot;
        atomic_add(&s->state->search.answers, 1);
    } else {
        s->tags[slot].id = -1;
    }
    (void)context;
}

/* Of the atom that lies `offset` after the one in `slot`. If that has not arrived, the search will
 * be repeated. */
STAGE_CODE int dependency_slot(const local_system *s, int slot, int offset)
{
    const int id = s->tags[slot].id + offset;
    const int at_home = home_slot_of(s, id);
    return at_home >= 0 ? at_home : request_of(s, id)->slot;
}

/* The remote atoms of the last pass are only read. */
STAGE_CODE int constraints_to_list(const local_system *s, int slot)
{
    const atom_tag tag = s->tags[slot];
    if (tag.id < 0 || s->tables.shapes[tag.kind].form != GROUP_COUPLED ||
        (slot >= s->home_slots && request_of(s, tag.id)->pass >= s->remote.chain_passes)) {
        return 0;
    }
    return s->tables.kinds[tag.kind].dependency_end - s->tables.kinds[tag.kind].dependency_start;
}

/* For each home or remote slot, up to three times: it counts the coupled atoms, then their
 * constraints, and then the atoms of the chains that they are the first of. */
STAGE_CODE void stage_count_coupled(const local_system *s, int i, stage_context context)
{
    const int slots = local_working_slots(s);
    const int slot = local_working_slot(s, i % slots);
    const int count = constraints_to_list(s, slot);
    s->offsets[i] = i < slots ? count > 0 : count;
    if (i >= 2 * slots && count > 0) {
        const atom_kind *kind = &s->tables.kinds[s->tags[slot].kind];
        s->offsets[i] = kind->chain_place == 0 ? kind->chain_size : 0;
    }
    (void)context;
}

/* If part of the chain has not arrived, this need only stay inside the array. */
STAGE_CODE void list_chain_member(const local_system *s, coupled_atom atom)
{
    const int *chain_offsets = s->offsets + 2 * (size_t)local_working_slots(s);
    const atom_kind *kind = &s->tables.kinds[s->tags[atom.slot].kind];
    const int first = local_working_index(s, dependency_slot(s, atom.slot, kind->chain_offset));
    const chain_member member = {atom.slot, atom.first, atom.end, (int16_t)kind->chain_place,
                                 (int16_t)kind->chain_size};
    const int at = first < 0 ? 0 : chain_offsets[first] - chain_offsets[0] + kind->chain_place;
    if (at < s->capacity[CAPACITY_COUPLED]) {
        s->coupled.members[at] = member;
    }
    const dependency *on = s->tables.dependencies + kind->dependency_start;
    for (int k = atom.first; k < atom.end; k++, on++) {
        s->coupled.steps[k] = (int16_t)(s->tables.kinds[on->kind].chain_place - kind->chain_place);
    }
}

/* For each home or remote slot. */
STAGE_CODE void stage_list_coupled(const local_system *s, int i, stage_context context)
{
    const int *end_offsets = s->offsets + local_working_slots(s);
    const int atoms = end_offsets[0];
    const bool atoms_fit = request_room(s, CAPACITY_COUPLED, atoms);
    const int ends = end_offsets[local_working_slots(s)] - atoms;
    if (!request_room(s, CAPACITY_CONSTRAINT_ENDS, ends) || !atoms_fit) {
        return;
    }
    if (i == 0) {
        s->state->search.coupled_atoms = atoms;
    }
    if (s->offsets[i + 1] == s->offsets[i]) {
        return;
    }
    const int slot = local_working_slot(s, i);
    const atom_tag tag = s->tags[slot];
    const bool is_home = slot < s->home_slots;
    const coupled_atom atom = {slot, end_offsets[i] - atoms, end_offsets[i + 1] - atoms,
                               is_home ? 0 : request_of(s, tag.id)->pass};
    s->coupled.atoms[s->offsets[i]] = atom;
    const dependency *on = s->tables.dependencies + s->tables.kinds[tag.kind].dependency_start;
    for (int k = atom.first; k < atom.end; k++, on++) {
        s->coupled.ends[k] = constraint_end_of(*on, dependency_slot(s, slot, on->offset), is_home);
    }
    if (s->coupled.members) {
        list_chain_member(s, atom);
    }
    (void)context;
}

/* For each level, and each home or remote slot. */
STAGE_CODE void stage_count_sites(const local_system *s, int i, stage_context context)
{
    const int slots = local_working_slots(s);
    const atom_tag tag = s->tags[local_working_slot(s, i % slots)];
    const int *start = s->tables.kinds[tag.kind].term_start + TERM_SITE + i / slots;
    s->offsets[i] = tag.id >= 0 ? start[1] - start[0] : 0;
    (void)context;
}

STAGE_CODE local_term site_term_of(const local_system *s, int slot, int type, int index)
{
    const int first = s->tables.kinds[s->tags[slot].kind].term_start[type];
    const term_template from = s->tables.terms[first + index];
    local_term term = {{slot}, type, from.parameters};
    UNROLL
    for (int k = 1; k < TERM_MAX_ATOMS; k++) {
        term.slot[k] = dependency_slot(s, slot, from.offset[k - 1]);
    }
    return term;
}

/* Likewise. Their terms follow the listed ones. */
STAGE_CODE void stage_list_sites(const local_system *s, int i, stage_context context)
{
    const int slots = local_working_slots(s);
    const int levels = local_site_levels(s);
    int *first_term = s->state->search.first_term + TERM_SITE;
    if (!request_room(s, CAPACITY_TERMS,
                      first_term[0] + s->offsets[(size_t)levels * (size_t)slots])) {
        return;
    }
    for (int level = 1; i == 0 && level <= MAX_SITE_LEVELS; level++) {
        first_term[level] =
            first_term[0] + s->offsets[(size_t)int_min(level, levels) * (size_t)slots];
    }
    for (int n = 0; n < s->offsets[i + 1] - s->offsets[i]; n++) {
        s->terms[first_term[0] + s->offsets[i] + n] =
            site_term_of(s, local_working_slot(s, i % slots), TERM_SITE + i / slots, n);
    }
    (void)context;
}

#endif
