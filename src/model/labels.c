#include "model/labels.h"

#include <inttypes.h>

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

void labels_number_residues(topology *top)
{
    int64_t last = highest_kept_number(top);
    for (int b = 0; b < top->block_count; b++) {
        molecule_block *block = &top->blocks[b];
        block->residues_before = last;
        last += is_renumbered(top, block->type) ? block->molecules : 0;
    }
}

static const molecule_block *find_block(const topology *top, int atom)
{
    int low = 0;
    for (int high = top->block_count - 1; low < high;) {
        const int middle = (low + high + 1) / 2;
        if (top->blocks[middle].first_atom <= atom) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return &top->blocks[low];
}

/* Only those that GROMACS names, so that the two write the same .pdb. */
static const char *element_symbol(int atomic_number)
{
    static const char *const symbols[] = {
        [1] = "H",   [5] = "B",   [6] = "C",   [7] = "N",   [8] = "O",   [9] = "F",   [11] = "Na",
        [12] = "Mg", [15] = "P",  [16] = "S",  [17] = "Cl", [18] = "Ar", [19] = "K",  [20] = "Ca",
        [25] = "Mn", [26] = "Fe", [28] = "Ni", [29] = "Cu", [30] = "Zn", [35] = "Br", [47] = "Ag"};
    const bool is_listed = atomic_number >= 0 && atomic_number < LENGTH(symbols);
    return is_listed && symbols[atomic_number] ? symbols[atomic_number] : "";
}

atom_label labels_of_atom(const topology *top, int atom)
{
    const molecule_block *block = find_block(top, atom);
    const molecule_type *type = block->type;
    const int in_block = atom - block->first_atom;
    const topology_atom *member = &type->atoms[in_block % type->atom_count];
    const topology_residue *residue = &type->residues[member->residue];
    const int code = residue->insertion_code;
    return (atom_label){
        .name = member->name,
        .residue_name = residue->name,
        .residue_number = is_renumbered(top, type)
                              ? block->residues_before + in_block / type->atom_count + 1
                              : residue->number,
        .insertion_code = (char)(code > ' ' && code <= '~' ? code : ' '),
        .element = element_symbol(member->atomic_number),
    };
}

const char *labels_name_atoms(const topology *top, const int *atoms, int count, bool more,
                              arena *pool)
{
    const char *numbers = count > 1 || more ? "atoms" : "atom";
    const char *names = "";
    for (int i = 0; i < count; i++) {
        const atom_label label = labels_of_atom(top, atoms[i]);
        const char *separator = i == 0 ? "" : i == count - 1 && !more ? " and" : ",";
        numbers = arena_printf(pool, "%s%s %d", numbers, separator, atoms[i] + 1);
        names = arena_printf(pool, "%s%s%.8s of %.8s %" PRId64, names, i == 0 ? "" : ", ",
                             label.name, label.residue_name, label.residue_number);
    }
    return arena_printf(pool, "%s (%s)%s", numbers, names, more ? " and others" : "");
}
