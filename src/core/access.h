/* Look-ups and reports that the stages share. */
#ifndef SUNDOG_CORE_ACCESS_H
#define SUNDOG_CORE_ACCESS_H

#include "base/team.h"
#include "core/local.h"

/* Returns whether it is the first. */
STAGE_CODE bool report_fault(run_state *state, fault_kind kind, int atom, int64_t step)
{
    fault *first = &state->first_fault;
    const int key = (int)(step & 0xffffff) << FAULT_KIND_BITS | (int)kind;
    const int earlier = atomic_set_if_zero(&first->key, key);
    if (earlier == 0) {
        first->kind = (int)kind;
        first->step = step;
    }
    if (earlier == 0 || earlier == key) {
        const int turn = atomic_add(&first->reports, 1);
        if (turn < FAULT_MOST_ATOMS) {
            first->atoms[turn] = atom;
        }
    }
    return earlier == 0;
}

STAGE_CODE void report_module_fault(run_state *state, module_fault what, int64_t step)
{
    if (report_fault(state, FAULT_OF_MODULE, -1, step)) {
        state->first_fault.of_module = what;
    }
}

STAGE_CODE void halt_search(const local_system *s, fault_kind kind, int atom)
{
    report_fault(s->state, kind, atom, s->state->clock.step);
    atomic_raise(&s->state->search.halted, 1);
}

/* Notes that `count` items are needed. If they do not fit, halts the search and returns false. */
STAGE_CODE bool request_room(const local_system *s, int kind, int count)
{
    if (count > s->state->search.needed[kind]) {
        atomic_raise(&s->state->search.needed[kind], count);
    }
    if (count > s->capacity[kind]) {
        atomic_raise(&s->state->search.halted, 1);
    }
    return count <= s->capacity[kind];
}

STAGE_CODE int zone_of_cluster(const local_system *s, int cluster)
{
    int zone = 0;
    while (cluster >= s->zone_start[zone + 1]) {
        zone++;
    }
    return zone;
}

STAGE_CODE cell_offset zone_of_slot(const local_system *s, int slot)
{
    return layout_zone_offset(&s->layout, zone_of_cluster(s, slot / CLUSTER_SIZE));
}

/* Fibonacci hashing, which spreads consecutive numbers evenly. */
STAGE_CODE unsigned hash_of_id(int id, int bits)
{
    return (unsigned)id * 2654435769U >> (32 - bits);
}

/* A single domain holds all the numbers, so each has a place of its own. */
STAGE_CODE unsigned slot_table_start(const local_system *s, int id)
{
    return s->layout.ranks == 1 ? (unsigned)id & ((1U << s->slot_table_bits) - 1)
                                : hash_of_id(id, s->slot_table_bits);
}

STAGE_CODE unsigned slot_table_next(const local_system *s, unsigned at)
{
    return (at + 1) & ((1U << s->slot_table_bits) - 1);
}

/* -1 if this rank does not hold the atom. */
STAGE_CODE int slot_of(const local_system *s, int id)
{
    for (unsigned at = slot_table_start(s, id);; at = slot_table_next(s, at)) {
        const slot_entry entry = s->slot_table[at];
        if (entry.id_plus_one == id + 1 || entry.id_plus_one == 0) {
            return entry.id_plus_one ? entry.slot : -1;
        }
    }
}

STAGE_CODE vec3 position_of(const local_system *s, int slot)
{
    return vec4_xyz(s->xq[slot]);
}

/* In nm, since that list was made. To follow the barostat is no motion. */
STAGE_CODE float distance_moved(const local_system *s, int level, int slot)
{
    const vec3 then = level == LIST_INNER ? vec4_xyz(s->origins.pruned[slot])
                                          : box_fractions(&s->state->motion.lists[LIST_OUTER].box,
                                                          vec4_xyz(s->origins.x[slot]));
    const vec3 now = box_fractions(&s->state->box, position_of(s, slot));
    return sqrtf(vec3_norm2(box_combine(&s->state->box, vec3_sub(now, then))));
}

STAGE_CODE lj_parameters lj_between(const local_system *s, int slot, int other)
{
    return s->tables
        .lj[int_max(s->lj_type[slot], 0) * s->tables.lj_type_count + int_max(s->lj_type[other], 0)];
}

/* The index-th term of the types from `first` to before `end`, or -1. */
STAGE_CODE int term_among(const local_system *s, int first, int end, int index)
{
    const int *first_term = s->state->search.first_term;
    return index < first_term[end] - first_term[first] ? first_term[first] + index : -1;
}

/* The vectors from each atom of a term to the next. The unused ones are zero. */
STAGE_CODE void find_links(const local_system *s, const local_term *term, vec3 *links)
{
    vec3 x[TERM_MAX_ATOMS];
    UNROLL
    for (int k = 0; k < TERM_MAX_ATOMS; k++) {
        x[k] = position_of(s, term->slot[k]);
    }
    UNROLL
    for (int k = 1; k < TERM_MAX_ATOMS; k++) {
        links[k - 1] = k < term_atoms(term->type) ? box_separation(&s->state->box, x[k], x[k - 1])
                                                  : vec3_of(0, 0, 0);
    }
}

/* Empties a force or a correction, and returns it. */
STAGE_CODE vec3 take_vector(vec4 *from)
{
    const vec3 taken = vec4_xyz(*from);
    *from = vec4_of(vec3_of(0, 0, 0), 0);
    return taken;
}

/* Of an array that stages have scattered to, with the part that is in the exact sums. */
STAGE_CODE vec3 scattered_at(const local_system *s, const vec4 *array, int slot)
{
    const vec3 plain = vec4_xyz(array[slot]);
    return IN_KERNEL && s->exact_f ? vec3_add(plain, exact_force(s->exact_f, slot)) : plain;
}

STAGE_CODE void clear_scattered(const local_system *s, vec4 *array, int slot)
{
    array[slot] = vec4_of(vec3_of(0, 0, 0), 0);
    if (IN_KERNEL && s->exact_f) {
        exact_force_clear(s->exact_f, slot);
    }
}

STAGE_CODE vec3 take_scattered(const local_system *s, vec4 *array, int slot)
{
    const vec3 taken = scattered_at(s, array, slot);
    clear_scattered(s, array, slot);
    return taken;
}

STAGE_CODE vec4 shift_vector(const periodic_box *box, int index)
{
    return vec4_of(box_combine(box, shift_counts(index)), 0);
}

STAGE_CODE int energy_group_of(const local_system *s, int slot)
{
    return s->tags[slot].energy_group;
}

STAGE_CODE sum_table group_sums(const local_system *s, sum_table sums, int a, int b)
{
    return sums_from(sums, s->sum_group_energies +
                               GROUP_ENERGIES * group_pair(s->dynamics.energy_group_count, a, b));
}

/* In nm. An atom that would move farther in one step has blown up. */
#define LONGEST_STEP 1.0F

STAGE_CODE bool move_is_tame(vec3 move)
{
    return vec3_norm2(move) < LONGEST_STEP * LONGEST_STEP;
}

#endif
