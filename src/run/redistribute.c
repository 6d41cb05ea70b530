#include "run/redistribute.h"

#include <stdlib.h>

static int compare_numbers(const void *a, const void *b)
{
    return ((const atom_record *)a)->id - ((const atom_record *)b)->id;
}

static int compare_owners(const void *a, const void *b)
{
    return ((const atom_record *)a)->owner - ((const atom_record *)b)->owner;
}

atom_record *redistribute_atoms(const rank_set *ranks, const int cells[3], const float *planes,
                                const periodic_box *box, atom_record *held, int *count)
{
    qsort(held, (size_t)*count, sizeof *held, compare_numbers);
    arena pool = {0};
    atom_record *leaving = ARENA_NEW(&pool, atom_record, *count);
    int *counts = ARENA_NEW(&pool, int, ranks->count);
    size_t total = 0;
    for (const atom_record *atom = held; atom < held + *count; atom++) {
        if (atom->id >= 0) {
            const atom_record *anchor = bsearch(&(atom_record){.id = atom->anchor}, held,
                                                (size_t)*count, sizeof *held, compare_numbers);
            const group_place place = planes_place(cells, planes, box, anchor->x);
            leaving[total] = *atom;
            leaving[total].x = vec3_sub(atom->x, place.shift);
            leaving[total++].owner = place.owner;
            counts[place.owner]++;
        }
    }
    free(held);
    qsort(leaving, total, sizeof *leaving, compare_owners);
    atom_record *own = ranks_all_to_all(ranks, leaving, counts, sizeof *leaving, count);
    arena_free(&pool);
    return own;
}
