#include "formats/frame.h"

enum { NUMBER_WRAP = 100000 };

/* Molecules of one residue, such as water, are numbered on from the highest residue number of the
 * larger molecules. A system of a single molecule keeps its numbers. */
static bool is_renumbered(const topology *top, const molecule_type *type)
{
    return type->residue_count == 1 && !(top->block_count == 1 && top->blocks[0].molecules == 1);
}

static int highest_kept_number(const topology *top)
{
    int highest = 0;
    for (int t = 0; t < top->type_count; t++) {
        const molecule_type *type = &top->types[t];
        for (int r = 0; r < type->residue_count && !is_renumbered(top, type); r++) {
            highest = int_max(highest, type->residues[r].number);
        }
    }
    return highest;
}

static void write_box(FILE *out, const periodic_box *box)
{
    fprintf(out, "%10.5f %9.5f %9.5f", box->a.x, box->b.y, box->c.z);
    if (box->b.x != 0 || box->c.x != 0 || box->c.y != 0) {
        fprintf(out, " %9.5f %9.5f %9.5f %9.5f %9.5f %9.5f", box->a.y, box->a.z, box->b.x, box->b.z,
                box->c.x, box->c.y);
    }
    fputc('\n', out);
}

void gro_write(FILE *out, const topology *top, const frame *fr)
{
    fprintf(out, "%s\n%5d\n", top->title, top->atom_count);
    int64_t last_number = highest_kept_number(top);
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        const bool renumbered = is_renumbered(top, m.type);
        last_number += renumbered;
        for (int i = 0; i < m.type->atom_count; i++) {
            const topology_atom *atom = &m.type->atoms[i];
            const topology_residue *residue = &m.type->residues[atom->residue];
            const vec3 x = fr->x[m.first_atom + i];
            fprintf(out, "%5d%-5.5s%5.5s%5d%8.3f%8.3f%8.3f",
                    (int)((renumbered ? last_number : residue->number) % NUMBER_WRAP),
                    residue->name, atom->name, (m.first_atom + i + 1) % NUMBER_WRAP, x.x, x.y, x.z);
            if (fr->v) {
                const vec3 v = fr->v[m.first_atom + i];
                fprintf(out, "%8.4f%8.4f%8.4f", v.x, v.y, v.z);
            }
            fputc('\n', out);
        }
    }
    write_box(out, &fr->box);
}
