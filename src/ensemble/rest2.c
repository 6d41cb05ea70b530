#include "ensemble/rest2.h"

#include "model/labels.h"

#include <string.h>

/* Which ends of a term are in the solute. */
enum { FIRST_END = 1, LAST_END = 2, END_CASES = 4 };

/* A bit for each of a function's values that is scaled by its first atom, and by its last. */
typedef struct {
    unsigned by_first, by_last;
} scaled_values;

static scaled_values scaled_values_of(int function)
{
    switch (function) {
    case FUNCTION_PROPER:
    case FUNCTION_IMPROPER:
    case FUNCTION_PERIODIC_IMPROPER: /* an angle and a force constant, for A and for B */
        return (scaled_values){0xa, 0xa};
    case FUNCTION_RYCKAERT_BELLEMANS:
    case FUNCTION_FOURIER:
        return (scaled_values){0xfff, 0xfff};
    case FUNCTION_BENDING_TORSION: /* a factor and five coefficients, twice */
        return (scaled_values){0x41, 0x41};
    case FUNCTION_LENNARD_JONES:
    case FUNCTION_PAIR_14:
        return (scaled_values){0xf, 0xf};
    case FUNCTION_CHARGED_PAIR_14: /* fudgeQQ, two charges, C6 and C12 */
        return (scaled_values){0x1a, 0x1c};
    case FUNCTION_LISTED_PAIR: /* two charges, C6 and C12 */
        return (scaled_values){0xd, 0xe};
    default:
        return (scaled_values){0, 0};
    }
}

typedef struct {
    topology old;
    topology *top;
    double root; /* of s */
    arena *pool;
    int *twins;                 /* for each Lennard-Jones type: its scaled one, or 0 */
    int (*variants)[END_CASES]; /* for each old parameter set: the new ones, or 0 */
    int parameter_room;
} scaling;

static parameter_set scaled_set(const scaling *by, parameter_set set, int ends)
{
    const scaled_values which = scaled_values_of(set.function);
    for (int k = 0; k < FUNCTION_MAX_PARAMETERS; k++) {
        set.values[k] *= ends & FIRST_END && which.by_first >> k & 1 ? by->root : 1;
        set.values[k] *= ends & LAST_END && which.by_last >> k & 1 ? by->root : 1;
    }
    if (set.function == FUNCTION_CMAP) {
        const int level = (ends & FIRST_END) + ends / LAST_END;
        set.values[0] += by->old.map_count * level;
    }
    return set;
}

static int add_set(scaling *by, parameter_set set)
{
    topology *top = by->top;
    if (top->parameter_count == by->parameter_room) {
        const size_t count = (size_t)top->parameter_count;
        top->parameters = arena_extend(by->pool, top->parameters, count, count + 1, sizeof set);
        by->parameter_room = 2 * top->parameter_count + 1;
    }
    top->parameters[top->parameter_count] = set;
    return top->parameter_count++;
}

/* The maps as they are, then times sqrt(s), then times s. */
static void add_maps(const scaling *by)
{
    const int points = by->old.map_count * by->old.map_side * by->old.map_side;
    vec4 *maps = ARENA_NEW(by->pool, vec4, 3 * points);
    for (int i = 0; i < 3 * points; i++) {
        const int level = i / points;
        const float factor = (float)pow(by->root, level);
        const vec4 point = by->old.maps[i % points];
        maps[i] = vec4_of(vec3_scale(factor, vec4_xyz(point)), factor * point.w);
    }
    by->top->maps = maps;
    by->top->map_count *= 3;
}

/* The table has each pair's own parameters, so those outside the combination rule are scaled too.
 */
static void add_lennard_jones(scaling *by, const bool *is_solute, arena *scratch)
{
    const int old_count = by->old.lj_type_count;
    int *source = ARENA_NEW(scratch, int, 2 * old_count);
    int count = 0;
    for (; count < old_count; count++) {
        source[count] = count;
    }
    for (molecule m = {0}; topology_next_molecule(&by->old, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            for (int end = 0; end < ENDS && is_solute[m.first_atom + i]; end++) {
                const int type = atom_lj_type(&m.type->atoms[i], end);
                if (!by->twins[type]) {
                    by->twins[type] = count;
                    source[count++] = type;
                }
            }
        }
    }
    by->top->lj_type_count = count;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            add_set(by, scaled_set(by, by->old.parameters[source[i] * old_count + source[j]],
                                   FIRST_END * (i >= old_count) + LAST_END * (j >= old_count)));
        }
    }
}

/* The parameters are numbered anew, so every list is copied. `is_solute` is for the atoms that
 * their entries number. */
static void scale_lists(scaling *by, interaction_list *lists, const bool *is_solute)
{
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        interaction_list *list = &lists[function];
        const bool is_scaled = function == FUNCTION_CMAP || scaled_values_of(function).by_first;
        const size_t length = (size_t)list->count * (size_t)list->stride;
        if (length == 0) {
            continue;
        }
        int *entries = arena_extend(by->pool, list->entries, length, 0, sizeof *entries);
        for (int *entry = entries; entry < entries + length; entry += list->stride) {
            const int ends = is_scaled * (FIRST_END * is_solute[entry[1]] +
                                          LAST_END * is_solute[entry[list->stride - 1]]);
            int *variant = &by->variants[entry[0]][ends];
            if (!*variant) {
                *variant = add_set(by, scaled_set(by, by->old.parameters[entry[0]], ends));
            }
            entry[0] = *variant;
        }
        list->entries = entries;
    }
}

static molecule_type scaled_type(scaling *by, molecule_type type, const bool *is_solute)
{
    type.copies = 0;
    type.atoms = arena_extend(by->pool, type.atoms, (size_t)type.atom_count, 0, sizeof *type.atoms);
    for (int i = 0; i < type.atom_count; i++) {
        topology_atom *atom = &type.atoms[i];
        if (is_solute[i]) {
            atom->charge = (float)(by->root * atom->charge);
            atom->charge_b = (float)(by->root * atom->charge_b);
            atom->lj_type_b = by->twins[atom_lj_type(atom, END_B)];
            atom->lj_type = by->twins[atom->lj_type];
        }
    }
    scale_lists(by, type.lists, is_solute);
    return type;
}

/* Whether two molecules are of one type, and have the same atoms in the solute. */
static bool are_alike(const molecule *a, const molecule *b, const bool *is_solute)
{
    return a->type && a->type == b->type &&
           memcmp(is_solute + a->first_atom, is_solute + b->first_atom,
                  (size_t)a->type->atom_count) == 0;
}

/* Returns the first molecule of each new block. */
static molecule *split_blocks(const scaling *by, const bool *is_solute, arena *scratch)
{
    topology *top = by->top;
    molecule *firsts = NULL;
    for (int pass = 0; pass < 2; pass++) {
        int count = 0;
        for (molecule m = {0}, before = {0}; topology_next_molecule(&by->old, &m); before = m) {
            const bool starts = m.visited == 1 || !are_alike(&before, &m, is_solute);
            count += starts;
            if (firsts && starts) {
                molecule_block block = by->old.blocks[m.block];
                const int skipped = m.first_atom - block.first_atom;
                block.references = block.references ? block.references + skipped : NULL;
                block.references_b = block.references_b ? block.references_b + skipped : NULL;
                block.first_atom = m.first_atom;
                block.molecules = 0;
                top->blocks[count - 1] = block;
                firsts[count - 1] = m;
            }
            if (firsts) {
                top->blocks[count - 1].molecules++;
            }
        }
        if (!firsts) {
            firsts = ARENA_NEW(scratch, molecule, count);
            top->blocks = ARENA_NEW(by->pool, molecule_block, count);
            top->block_count = count;
        }
    }
    return firsts;
}

/* Types without copies stay, since the numbering of residues looks at them. */
static void scale_molecules(scaling *by, const bool *is_solute, arena *scratch)
{
    topology *top = by->top;
    const molecule *firsts = split_blocks(by, is_solute, scratch);
    const int most = top->block_count + by->old.type_count;
    molecule *examples = ARENA_NEW(scratch, molecule, most);
    top->types = ARENA_NEW(by->pool, molecule_type, most);
    top->type_count = 0;
    for (int b = 0; b < top->block_count; b++) {
        int t = 0;
        while (t < top->type_count && !are_alike(&examples[t], &firsts[b], is_solute)) {
            t++;
        }
        if (t == top->type_count) {
            examples[top->type_count++] = firsts[b];
            top->types[t] = scaled_type(by, *firsts[b].type, is_solute + firsts[b].first_atom);
        }
        top->blocks[b].type = &top->types[t];
        top->types[t].copies += top->blocks[b].molecules;
    }
    for (const molecule_type *type = by->old.types; type < by->old.types + by->old.type_count;
         type++) {
        if (type->copies == 0) {
            top->types[top->type_count++] =
                scaled_type(by, *type, ARENA_NEW(scratch, bool, type->atom_count));
        }
    }
    labels_number_residues(top);
}

void rest2_scale(topology *top, const bool *is_solute, double s, arena *pool)
{
    arena scratch = {0};
    scaling by = {*top, top, sqrt(s), pool, .twins = ARENA_NEW(&scratch, int, top->lj_type_count)};
    by.variants = arena_alloc(&scratch, (size_t)top->parameter_count, sizeof *by.variants);
    top->parameter_count = 0;
    add_maps(&by);
    add_lennard_jones(&by, is_solute, &scratch);
    scale_molecules(&by, is_solute, &scratch);
    scale_lists(&by, top->intermolecular, is_solute);
    arena_free(&scratch);
}
