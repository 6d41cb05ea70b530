/* Pruning. Each lane tests one atom of the partners. */
#ifndef SUNDOG_FORCES_PAIR_SIMD_PRUNE_H
#define SUNDOG_FORCES_PAIR_SIMD_PRUNE_H

#include "core/lists.h"
#include "device/cpu/lanes.h"

#include <float.h>

/* A round takes whole partners and whole vectors. */
enum {
    PRUNE_PARTNERS = (SIMD_WIDTH + CLUSTER_SIZE - 1) / CLUSTER_SIZE,
    PRUNE_ATOMS = PRUNE_PARTNERS * CLUSTER_SIZE,
};

typedef struct {
    simd_int entries;
    unsigned near; /* a bit for each that is in range, and not inert */
    unsigned with_lj;
} candidates;

/* For the atoms of a round from `first` on. The cluster's own atoms meet only those before them,
 * so in a gas most lists are empty. */
HOST_DEVICE candidates test_atoms(const local_system *s, const prune_probe *probe,
                                  const list_entry *partners, int first, bool are_own)
{
    quad parts[4][SIMD_QUADS];
    quad shifts[SIMD_QUADS];
    quad types[SIMD_QUADS];
    UNROLL
    for (int part = 0; part < SIMD_QUADS; part++) {
        const int atom = first + 4 * part;
        const list_entry entry = entry_atom(partners[atom / CLUSTER_SIZE], atom % CLUSTER_SIZE);
        shifts[part] = quad_at(&s->shifts[entry_shift(entry)]) - quad_at(&probe->origin);
        types[part] = *(const quad *)(s->lj_type + entry_index(entry));
        UNROLL
        for (int k = 0; k < 4; k++) {
            parts[k][part] = quad_at(s->xq + entry_index(entry) + k);
        }
    }
    simd x[4];
    UNROLL
    for (int k = 0; k < 4; k++) {
        x[k] = simd_join(parts[k]) + simd_join(shifts);
    }
    simd_transpose(x);
    const simd_int atoms = simd_lane_numbers() + first;
    const simd far = (simd){0} + FLT_MAX / 2;
    simd least = far;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        simd part = PRUNE_DISTANCE_PART(probe->atoms[i], x[0], x[1], x[2]);
        if (are_own) {
            part = (simd)simd_choose(atoms > i, (simd_int)part, (simd_int)far);
        }
        least = i == 0 ? part : simd_min(least, part);
    }
    const simd_int type = (simd_int)simd_join(types);
    const simd_int near = least + x[0] * x[0] + x[1] * x[1] + x[2] * x[2] < probe->radius2;
    const simd_int starts =
        simd_choose(atoms < (int)CLUSTER_SIZE, (simd_int){0} + (int32_t)entry_atom(partners[0], 0),
                    (simd_int){0} + (int32_t)entry_atom(partners[PRUNE_PARTNERS - 1], 0));
    return (candidates){starts | (atoms & (CLUSTER_SIZE - 1)) << (int)SHIFT_BITS,
                        simd_bits(near & (type != (int)TYPE_INERT)),
                        simd_bits(type > (int)TYPE_CHARGE_ONLY)};
}

/* The free places are from `front` to before `back`. */
typedef struct {
    list_entry *front, *back;
} prune_cursor;

HOST_DEVICE void keep_atom(prune_cursor *cursor, list_entry entry, bool to_front)
{
    *(to_front ? cursor->front++ : --cursor->back) = entry;
}

/* Whole vectors are stored while the lanes that are not kept land on free places. */
HOST_DEVICE void keep_atoms(prune_cursor *cursor, candidates found)
{
    if (cursor->back - cursor->front < 2 * SIMD_WIDTH) {
        for (unsigned bits = found.near; bits; bits &= bits - 1) {
            const int lane = __builtin_ctz(bits);
            keep_atom(cursor, (list_entry)found.entries[lane], found.with_lj >> lane & 1);
        }
        return;
    }
    const unsigned front = found.near & found.with_lj;
    const unsigned back = found.near & ~found.with_lj;
    *(loose_simd_int *)cursor->front = simd_pack(found.entries, front);
    *(loose_simd_int *)(cursor->back - SIMD_WIDTH) = simd_pack_back(found.entries, back);
    cursor->front += __builtin_popcount(front);
    cursor->back -= __builtin_popcount(back);
}

HOST_DEVICE void prune_marked(const local_system *s, int cluster, const prune_probe *probe,
                              prune_cursor *cursor)
{
    const list_entry *start = cursor->front;
    const list_header *list = &s->pairs.headers[cluster];
    for (int p = 0; p < list->marked; p++) {
        const marked_partner *partner = &list_marked(s, cluster)[p];
        const list_entry twice[2] = {partner->entry, partner->entry};
        const bool are_own = partner->entry == entry_of(cluster, SHIFT_NONE);
        unsigned near = 0;
        for (int first = 0; first < CLUSTER_SIZE; first += SIMD_WIDTH) {
            near |= test_atoms(s, probe, twice, first, are_own).near << first;
        }
        for (near &= atoms_held(list_held(s, list), p, list->marked); near; near &= near - 1) {
            const int j = __builtin_ctz(near);
            const list_entry entry = entry_atom(partner->entry, j);
            const atom_mask mask = mask_of(partner, cluster, j);
            list_masks(s, cluster)[cursor->front - start] = mask;
            keep_atom(cursor, entry, belongs_in_front(s->lj_type[entry_index(entry)], mask));
        }
    }
}

static void prune_cluster(const local_system *s, int cluster)
{
    list_header *list = &s->pairs.headers[cluster];
    const prune_probe probe = prune_probe_of(s, cluster);
    list_entry *const start = list_atoms(s, list);
    list_entry *const end = start + list_room(list);
    prune_cursor cursor = {start, end};
    prune_marked(s, cluster, &probe, &cursor);
    list->masked = (int)(cursor.front - start);
    const list_entry *plain = list_plain(s, cluster);
    const int count = list->plain;
    const uint8_t *held = s->pairs.held ? list_held(s, list) + list->marked : NULL;
    for (int p = 0; p < count; p += PRUNE_PARTNERS) {
        const list_entry partners[2] = {plain[p], plain[int_min(p + 1, count - 1)]};
        UNROLL
        for (int first = 0; first < PRUNE_ATOMS; first += SIMD_WIDTH) {
            candidates found = test_atoms(s, &probe, partners, first, false);
            found.near &= p + 1 < count ? ~0U : 0xffU;
            if (held) {
                found.near &= (held[p] | atoms_held(held, p + 1, count) << CLUSTER_SIZE) >> first;
            }
            keep_atoms(&cursor, found);
        }
    }
    list->front = (int)(cursor.front - start);
    list->back = (int)(end - cursor.back);
}

#endif
