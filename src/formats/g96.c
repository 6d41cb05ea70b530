#include "formats/structure_parts.h"

/* GROMACS finds the end of a number by the blank before the next. */
static const number_columns real_columns = {" ", 14, 9};

static void write_block(FILE *out, const char *name, const structure *content, const vec3 *vectors)
{
    fprintf(out, "%s\n", name);
    for (int i = 0; i < content->atom_count; i++) {
        const int atom = structure_atom(content, i);
        const atom_label label = labels_of_atom(content->top, atom);
        fprintf(out, "%5d %-5.5s %-5.5s%7d", structure_last_digits(label.residue_number, 5),
                label.residue_name, label.name, structure_last_digits(atom + 1, 7));
        structure_print_vector(out, real_columns, vectors[i]);
        fputc('\n', out);
    }
    fputs("END\n", out);
}

void g96_write(FILE *out, const structure *content)
{
    fprintf(out, "TITLE\n%s\nEND\n", content->title);
    write_block(out, "POSITION", content, content->x);
    if (content->v) {
        write_block(out, "VELOCITY", content, content->v);
    }
    float box[LISTED_BOX_NUMBERS];
    fputs("BOX\n", out);
    structure_print_numbers(out, real_columns, box, structure_list_box(&content->box, box));
    fputs("\nEND\n", out);
}
