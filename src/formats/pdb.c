/* As mdrun does, this writes one model, every atom as an ATOM record, and no chain identifiers. */
#include "base/units.h"
#include "formats/structure_parts.h"

#include <string.h>
#include <strings.h>

static float length_in_angstroms(vec3 v)
{
    return ANGSTROMS_PER_NM * sqrtf(vec3_norm2(v));
}

static double degrees_between(vec3 u, vec3 v)
{
    return atan2f(sqrtf(vec3_norm2(vec3_cross(u, v))), vec3_dot(u, v)) / RADIANS_PER_DEGREE;
}

static void write_cell(FILE *out, const periodic_box *box)
{
    fputs("REMARK    THIS IS A SIMULATION BOX\nCRYST1", out);
    structure_print_vector(out, (number_columns){" ", 8, 3},
                           vec3_of(length_in_angstroms(box->a), length_in_angstroms(box->b),
                                   length_in_angstroms(box->c)));
    fprintf(out, "%7.2f%7.2f%7.2f P 1           1\n", degrees_between(box->b, box->c),
            degrees_between(box->a, box->c), degrees_between(box->a, box->b));
}

/* The element's symbol ends in column 14, which tells calcium from an alpha carbon. A name of four
 * characters needs all of columns 13 to 16. */
static void write_name(FILE *out, const atom_label *label)
{
    const bool starts_early =
        strlen(label->name) >= 4 ||
        (strlen(label->element) == 2 && strncasecmp(label->name, label->element, 2) == 0);
    fprintf(out, starts_early ? "%-4.4s" : " %-3.3s", label->name);
}

static void write_atom(FILE *out, const topology *top, int atom, vec3 x)
{
    const atom_label label = labels_of_atom(top, atom);
    fprintf(out, "ATOM  %5d ", structure_last_digits(atom + 1, 5));
    write_name(out, &label);
    /* A residue's name ends in column 20, unless it needs 21 too. */
    fprintf(out, strlen(label.residue_name) < 4 ? " %3s " : " %.4s", label.residue_name);
    fprintf(out, " %4d%c   ", structure_last_digits(label.residue_number, 4), label.insertion_code);
    structure_print_vector(out, (number_columns){"", 8, 3}, vec3_scale(ANGSTROMS_PER_NM, x));
    fprintf(out, "  1.00  0.00          %2s\n", label.element);
}

void pdb_write(FILE *out, const structure *content)
{
    fprintf(out, "TITLE     %s\n", content->title);
    write_cell(out, &content->box);
    fputs("MODEL        1\n", out);
    for (int i = 0; i < content->atom_count; i++) {
        write_atom(out, content->top, structure_atom(content, i), content->x[i]);
    }
    fputs("TER\nENDMDL\n", out);
}
