#include "core/redistribute.h"

#include <stdlib.h>
#include <string.h>

static int compare_numbers(const void *a, const void *b)
{
    return ((const atom_record *)a)->id - ((const atom_record *)b)->id;
}

static int compare_owners(const void *a, const void *b)
{
    return ((const atom_record *)a)->owner - ((const atom_record *)b)->owner;
}

atom_list redistribute_atoms(const rank_set *ranks, const int cells[3], const float *planes,
                             const periodic_box *box, atom_list held)
{
    const size_t stride = atom_list_stride(held);
    qsort(held.bytes, (size_t)held.count, stride, compare_numbers);
    arena pool = {0};
    atom_list leaving = {arena_alloc(&pool, (size_t)held.count, stride), .arrays = held.arrays};
    int *counts = ARENA_NEW(&pool, int, ranks->count);
    for (int i = 0; i < held.count; i++) {
        if (atom_list_at(held, i)->id >= 0) {
            atom_record *atom =
                memcpy(atom_list_at(leaving, leaving.count++), atom_list_at(held, i), stride);
            const atom_record *anchor = bsearch(&(atom_record){.id = atom->anchor}, held.bytes,
                                                (size_t)held.count, stride, compare_numbers);
            const group_place place = planes_place(cells, planes, box, anchor->x);
            atom->x = vec3_sub(atom->x, place.shift);
            atom->owner = place.owner;
            counts[place.owner]++;
        }
    }
    memory_free(held.bytes);
    qsort(leaving.bytes, (size_t)leaving.count, stride, compare_owners);
    atom_list own = {.arrays = held.arrays};
    own.bytes = ranks_all_to_all(ranks, leaving.bytes, counts, stride, &own.count);
    arena_free(&pool);
    return own;
}
