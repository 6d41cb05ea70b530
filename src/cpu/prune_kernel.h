/* The pruning kernel, compiled once for each instruction set, like pairs_kernel.h. */
#ifndef SUNDOG_CPU_PRUNE_KERNEL_H
#define SUNDOG_CPU_PRUNE_KERNEL_H

#include "stages/prune.h"

HOST_DEVICE quad quad_at(const vec4 *v)
{
    return *(const quad *)v;
}

/* The shifted x, y, z and charge of SIMD_WIDTH entries. */
HOST_DEVICE void load_listed(const local_system *s, const list_entry *entries, simd xq[4])
{
    UNROLL
    for (int k = 0; k < 4; k++) {
        quad parts[SIMD_QUADS];
        UNROLL
        for (int part = 0; part < SIMD_QUADS; part++) {
            const list_entry entry = entries[4 * part + k];
            parts[part] =
                quad_at(&s->xq[entry_index(entry)]) + quad_at(&s->shifts[entry_shift(entry)]);
        }
        xq[k] = simd_join(parts);
    }
    simd_transpose(xq);
}

enum { PRUNE_BATCH = 2 * CLUSTER_SIZE };

/* A bit for each atom of two partner clusters that is in range. */
HOST_DEVICE unsigned atoms_in_range(const local_system *s, const prune_probe *probe,
                                    const list_entry partners[2])
{
    unsigned bits = 0;
    UNROLL
    for (int first = 0; first < PRUNE_BATCH; first += SIMD_WIDTH) {
        simd x[4];
        UNROLL
        for (int k = 0; k < 4; k++) {
            quad parts[SIMD_QUADS];
            UNROLL
            for (int part = 0; part < SIMD_QUADS; part++) {
                const int atom = first + 4 * part + k;
                const list_entry partner = partners[atom / CLUSTER_SIZE];
                const vec4 *cluster = &s->xq[(size_t)entry_index(partner) * CLUSTER_SIZE];
                parts[part] = quad_at(cluster + atom % CLUSTER_SIZE) +
                              (quad_at(&s->shifts[entry_shift(partner)]) - quad_at(&probe->origin));
            }
            x[k] = simd_join(parts);
        }
        simd_transpose(x);
        const simd slack = probe->radius2 - (x[0] * x[0] + x[1] * x[1] + x[2] * x[2]);
        simd_int near = {0};
        UNROLL
        for (int i = 0; i < CLUSTER_SIZE; i++) {
            near |= PRUNE_DISTANCE_PART(probe->atoms[i], x[0], x[1], x[2]) < slack;
        }
        bits |= simd_bits(near) << first;
    }
    return bits;
}

typedef struct {
    list_entry *front, *back; /* the next free places */
} prune_cursor;

/* Writes both ends and advances one, because a branch here would be unpredictable. The list has
 * room for all its candidates, so the write that is not kept lands on a free place. */
HOST_DEVICE void keep_atom(prune_cursor *cursor, list_entry entry, int type, bool to_front)
{
    *cursor->front = entry;
    *cursor->back = entry;
    cursor->front += to_front && type != TYPE_INERT;
    cursor->back -= !to_front && type != TYPE_INERT;
}

HOST_DEVICE void prune_marked(const local_system *s, int cluster, const prune_probe *probe,
                              prune_cursor *cursor)
{
    const list_header *list = &s->pairs.headers[cluster];
    const list_entry *start = cursor->front;
    for (int p = 0; p < list->marked; p++) {
        const marked_partner *partner = &list_marked(s, cluster)[p];
        const list_entry twice[2] = {partner->entry, partner->entry};
        for (unsigned bits = atoms_in_range(s, probe, twice) & 0xffU; bits; bits &= bits - 1) {
            const int j = __builtin_ctz(bits);
            const list_entry entry = entry_atom(partner->entry, j);
            const int type = s->lj_type[entry_index(entry)];
            const atom_mask mask = mask_of(partner, cluster, j);
            list_masks(s, cluster)[cursor->front - start] = mask;
            keep_atom(cursor, entry, type, belongs_in_front(type, mask));
        }
    }
}

static void prune_cluster(const local_system *s, int cluster)
{
    list_header *list = &s->pairs.headers[cluster];
    const prune_probe probe = prune_probe_of(s, cluster);
    list_entry *const first = list_atoms(s, list);
    list_entry *const last = first + list_room(list) - 1;
    prune_cursor cursor = {first, last};
    prune_marked(s, cluster, &probe, &cursor);
    list->masked = (int)(cursor.front - first);
    const list_entry *plain = list_plain(s, cluster);
    const int count = list->plain;
    const int *types = s->lj_type;
    for (int p = 0; p < count; p += 2) {
        const list_entry partners[2] = {plain[p], plain[int_min(p + 1, count - 1)]};
        unsigned bits = atoms_in_range(s, &probe, partners) & (p + 1 < count ? 0xffffU : 0xffU);
        for (; bits; bits &= bits - 1) {
            const int j = __builtin_ctz(bits);
            const list_entry entry = entry_atom(partners[j / CLUSTER_SIZE], j % CLUSTER_SIZE);
            const int type = types[entry_index(entry)];
            keep_atom(&cursor, entry, type, belongs_in_front(type, 0));
        }
    }
    list->front = (int)(cursor.front - first);
    list->back = (int)(last - cursor.back);
}

#endif
