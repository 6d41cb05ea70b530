#include "formats/structure_parts.h"

static void write_box(FILE *out, const periodic_box *box)
{
    float numbers[LISTED_BOX_NUMBERS];
    const int count = structure_list_box(box, numbers);
    fprintf(out, "%10.5f", numbers[0]);
    for (int k = 1; k < count; k++) {
        fprintf(out, " %9.5f", numbers[k]);
    }
    fputc('\n', out);
}

void gro_write(FILE *out, const structure *content)
{
    fprintf(out, "%s\n%5d\n", content->title, content->atom_count);
    for (int i = 0; i < content->atom_count; i++) {
        const int atom = structure_atom(content, i);
        const atom_label label = labels_of_atom(content->top, atom);
        fprintf(out, "%5d%-5.5s%5.5s%5d", structure_last_digits(label.residue_number, 5),
                label.residue_name, label.name, structure_last_digits(atom + 1, 5));
        structure_print_vector(out, (number_columns){"", 8, 3}, content->x[i]);
        if (content->v) {
            structure_print_vector(out, (number_columns){"", 8, 4}, content->v[i]);
        }
        fputc('\n', out);
    }
    write_box(out, &content->box);
}
