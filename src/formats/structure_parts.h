/* What the writers of structures share. Write errors stay in the stream. */
#ifndef SUNDOG_FORMATS_STRUCTURE_PARTS_H
#define SUNDOG_FORMATS_STRUCTURE_PARTS_H

#include "formats/frame.h"
#include "formats/named_atoms.h"
#include "model/labels.h"

#include <stdio.h>

void gro_write(FILE *out, const structure *content);
void pdb_write(FILE *out, const structure *content);
void g96_write(FILE *out, const structure *content);

/* The global number of the structure's atom `index`. */
static inline int structure_atom(const structure *content, int index)
{
    return content->atoms ? content->atoms[index] : index;
}

/* As many of a number's last digits as fit in `width` columns, with its sign. */
int structure_last_digits(int64_t number, int width);

typedef struct {
    const char *before; /* each number, and not counted in its width */
    int width, decimals;
} number_columns;

/* Readers go by columns, so a number that is too wide gives up decimals. */
void structure_print_numbers(FILE *out, number_columns columns, const float *numbers, int count);
void structure_print_vector(FILE *out, number_columns columns, vec3 v);

/* A box as a .gro or a .g96 lists it. Returns how many of the numbers it lists. */
int structure_list_box(const periodic_box *box, float numbers[LISTED_BOX_NUMBERS]);

#endif
