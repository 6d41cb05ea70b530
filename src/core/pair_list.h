/* The two pair lists.
 *
 * A search builds the outer list: for each cluster, the clusters whose bounding boxes come within
 * the outer radius. Every few steps, pruning builds the inner list from it: for each cluster, the
 * single atoms within the inner radius of any of its eight. The pair kernels keep the cluster in
 * registers and give each lane one of those atoms.
 *
 * To save memory, a search may trim the outer list: it notes which atoms of each partner are within
 * the outer radius of any of the cluster's eight, and drops the partners that have none. Pruning
 * then chooses only among those atoms.
 *
 * An entry is a cluster or a slot, and the periodic shift to add to its coordinates. */
#ifndef SUNDOG_CORE_PAIR_LIST_H
#define SUNDOG_CORE_PAIR_LIST_H

#include "domain/columns.h"

/* A kernel may load this many entries or masks past the last. */
enum { LIST_OVERREAD = 16 };

/* A shift has up to this many of each box vector, which covers any reduced triclinic box. */
enum {
    SHIFT_MOST_A = 3,
    SHIFT_MOST_B = 2,
    SHIFT_MOST_C = 1,
    SHIFT_COUNT = (2 * SHIFT_MOST_A + 1) * (2 * SHIFT_MOST_B + 1) * (2 * SHIFT_MOST_C + 1),
    SHIFT_NONE = SHIFT_COUNT / 2,
    SHIFT_BITS = 7,
    MAX_SLOTS = 1 << (32 - SHIFT_BITS),
};

/* Opposite shifts add up to SHIFT_COUNT - 1. */
HOST_DEVICE int shift_index(int a, int b, int c)
{
    return SHIFT_NONE + (c * (2 * SHIFT_MOST_B + 1) + b) * (2 * SHIFT_MOST_A + 1) + a;
}

HOST_DEVICE vec3 shift_counts(int index)
{
    const int a = index % (2 * SHIFT_MOST_A + 1) - SHIFT_MOST_A;
    const int rest = index / (2 * SHIFT_MOST_A + 1);
    const int b = rest % (2 * SHIFT_MOST_B + 1) - SHIFT_MOST_B;
    const int c = rest / (2 * SHIFT_MOST_B + 1) - SHIFT_MOST_C;
    return vec3_of((float)a, (float)b, (float)c);
}

typedef uint32_t list_entry;

HOST_DEVICE list_entry entry_of(int index, int shift)
{
    return (list_entry)index * (1U << SHIFT_BITS) + (list_entry)shift;
}

HOST_DEVICE int entry_index(list_entry entry)
{
    return (int)(entry >> SHIFT_BITS);
}

HOST_DEVICE int entry_shift(list_entry entry)
{
    return (int)(entry & ((1U << SHIFT_BITS) - 1));
}

/* The entry of atom j of an outer entry's cluster. */
HOST_DEVICE list_entry entry_atom(list_entry cluster, int j)
{
    return entry_of(entry_index(cluster) * CLUSTER_SIZE + j, entry_shift(cluster));
}

/* A partner cluster with exclusions. Bit 8 j + i is for its atom j and the list's own atom i. */
typedef struct ALIGNED(16) {
    uint64_t excluded;
    list_entry entry;
} marked_partner;

/* For one atom of the inner list: bit i says that it is excluded from atom i, and bit 8 + i that
 * the pair is not this list's to compute. */
typedef uint16_t atom_mask;

/* These take vectors too. */
#define MASK_EXCLUDES(mask, i) ((mask) >> (i)&1)
#define MASK_SKIPS(mask, i) ((mask) >> ((int)CLUSTER_SIZE + (i)) & 1)

/* Within a cluster, each pair is computed once, and no atom with itself. */
HOST_DEVICE atom_mask mask_of(const marked_partner *partner, int cluster, int j)
{
    const unsigned excluded = (unsigned)(partner->excluded >> (CLUSTER_SIZE * j)) & 0xffU;
    const unsigned skipped =
        partner->entry == entry_of(cluster, SHIFT_NONE) ? 0xffU << j & 0xffU : 0;
    return (atom_mask)(excluded | skipped | skipped << CLUSTER_SIZE);
}

/* A cluster's inner list has room for every atom of its outer list. Atoms with a mask or with
 * Lennard-Jones fill it from the front; those with only a charge fill it from the back. */
typedef struct ALIGNED(16) {
    int start, room; /* in `atoms`, in units of CLUSTER_SIZE */
    int masked;      /* this many at the front have a mask */
    int front, back;
    uint8_t active, with_lj; /* a bit for each of its own atoms that has pairs, or Lennard-Jones */
    int cost;                /* of its forces, by which a CPU shares out the clusters */
    int first_marked, first_plain;
    int marked, plain; /* partners in the outer list */
} list_header;

HOST_DEVICE list_header list_without_partners(void)
{
    const list_header empty = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    return empty;
}

HOST_DEVICE int list_room(const list_header *list)
{
    return list->room * CLUSTER_SIZE;
}

/* In each array, a cluster's part follows that of the cluster before. */
typedef struct {
    list_header *headers;
    list_entry *plain;
    marked_partner *marked;
    /* NULL unless the list is trimmed. For each of a cluster's partners, the marked ones first, a
     * bit for each atom that the list holds. */
    uint8_t *held;
    atom_mask *masks; /* CLUSTER_SIZE for each marked partner */
    list_entry *atoms;
} pair_lists;

typedef struct ALIGNED(8) {
    int marked, plain;
} partner_counts;

/* The partners as a search finds them, with a fixed stride for each cluster. */
typedef struct {
    partner_counts *counts;
    list_entry *plain;
    marked_partner *marked;
    uint8_t *held; /* its stride is the sum of the two above */
    /* The clusters that its atoms are excluded from, plus one, as a hash table. */
    int *excluded_clusters;
    uint64_t *excluded_bits;
} found_partners;

#endif
