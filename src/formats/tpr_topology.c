#include "formats/tpr_fields.h"

#include "model/labels.h"
#include "model/limits.h"

#include <float.h>
#include <string.h>

static const char *const inconsistent = "its topology is inconsistent, so it is damaged";

typedef struct {
    reader *in;
    int version;
    topology *top;
    run_settings *settings; /* for its extras */
    bool *has_sound_b_state;
    int symbol_count;
    const char **symbols;
    /* Older files lack some functions, and number the rest without gaps. */
    int function_count;
    int functions[FUNCTION_COUNT];
} topology_reader;

/* gmx convert-tpr -n cuts a subset out of a system, and leaves some parts of the topology wrong.
 * Such a file is sound, and serves for analysis, but no run of it could be right. */
static bool note_subset_flaw(const topology_reader *r, bool is_there, const char *flaw)
{
    return tpr_note_extra(r->settings, is_there, flaw);
}

static void read_symbols(topology_reader *r)
{
    r->symbol_count = reader_count(r->in, 8);
    r->symbols = ARENA_NEW(r->in->pool, const char *, r->symbol_count + 1);
    r->symbols[0] = "";
    for (int i = 0; i < r->symbol_count; i++) {
        r->symbols[i] = reader_string(r->in);
        reader_within(r->in, (int64_t)strlen(r->symbols[i]), MAX_NAME_BYTES, "bytes in a name");
    }
}

static const char *read_symbol(const topology_reader *r)
{
    return r->symbols[reader_index(r->in, r->symbol_count)];
}

static void read_parameter_values(const topology_reader *r, parameter_set *set)
{
    const function_info *info = function_describe(set->function);
    if (!info->layout) {
        reader_fail(r->in, inconsistent);
        return;
    }
    const char absent = r->version < info->changed ? 'R' : 'o';
    for (int k = 0; info->layout[k]; k++) {
        if (info->layout[k] != absent) {
            set->values[k] = info->layout[k] == 'i' ? reader_int(r->in) : reader_real(r->in);
        } else if (absent == 'R') { /* these are the B state, and the second half */
            set->values[k] = set->values[k - (int)strlen(info->layout) / 2];
        }
    }
}

static void read_parameters(const topology_reader *r)
{
    topology *top = r->top;
    top->lj_type_count = reader_count(r->in, 4);
    const int count = reader_count(r->in, 4);
    if ((int64_t)top->lj_type_count * top->lj_type_count > count) {
        reader_fail(r->in, inconsistent);
    }
    reader_within(r->in, top->lj_type_count, MAX_LJ_TYPES, "Lennard-Jones types");
    /* A set takes far more memory than the word that vouches for it, so those are checked first. */
    reader functions = *r->in;
    for (int i = 0; i < count && !r->in->problem; i++) {
        reader_index(r->in, r->function_count);
    }
    top->parameter_count = r->in->problem ? 0 : count;
    top->parameters = ARENA_NEW(r->in->pool, parameter_set, top->parameter_count + 1);
    top->repulsion_power = reader_double(r->in);
    top->fudge_qq = reader_real(r->in);
    for (int i = 0; i < top->parameter_count; i++) {
        top->parameters[i].function = r->functions[reader_int(&functions)];
        read_parameter_values(r, &top->parameters[i]);
    }
}

/* A run without free energy ignores the B state, so a flaw in it is not damage. */
static float read_b_value(const topology_reader *r, float in_state_a, double least)
{
    const double value = field_any_number(r->in, r->in->real_size);
    const bool is_sound = value >= least && value <= FLT_MAX;
    *r->has_sound_b_state &= is_sound;
    return is_sound ? (float)value : in_state_a;
}

static void read_atom(const topology_reader *r, const molecule_type *type, topology_atom *atom)
{
    atom->mass = (float)reader_real(r->in);
    atom->charge = (float)reader_real(r->in);
    atom->mass_b = read_b_value(r, atom->mass, 0);
    atom->charge_b = read_b_value(r, atom->charge, -FLT_MAX);
    atom->lj_type = reader_short(r->in);
    atom->lj_type_b = reader_short(r->in);
    atom->particle = reader_int(r->in);
    atom->residue = reader_index(r->in, type->residue_count);
    atom->atomic_number = reader_int(r->in);
    if (int_max(atom->lj_type, atom->lj_type_b) >= r->top->lj_type_count || atom->mass < 0) {
        reader_fail(r->in, inconsistent);
    }
}

static void read_atoms(const topology_reader *r, molecule_type *type)
{
    type->atom_count = reader_count(r->in, 32);
    type->residue_count = reader_count(r->in, 9);
    type->atoms = ARENA_NEW(r->in->pool, topology_atom, type->atom_count);
    type->residues = ARENA_NEW(r->in->pool, topology_residue, type->residue_count);
    for (int i = 0; i < type->atom_count; i++) {
        read_atom(r, type, &type->atoms[i]);
    }
    for (int i = 0; i < type->atom_count; i++) {
        type->atoms[i].name = read_symbol(r);
    }
    reader_skip_ints(r->in, 2 * (size_t)type->atom_count); /* the names of the atom types */
    for (int i = 0; i < type->residue_count; i++) {
        type->residues[i].name = read_symbol(r);
        type->residues[i].number = reader_int(r->in);
        type->residues[i].insertion_code = (uint8_t)reader_byte(r->in);
    }
}

/* A function without parameters may have any number here. */
static int read_parameter_index(const topology_reader *r, int function)
{
    const char *layout = function_describe(function)->layout;
    if (layout && !layout[0]) {
        reader_skip_ints(r->in, 1);
        return 0;
    }
    const int index = reader_index(r->in, INT32_MAX);
    const int found = index < r->top->parameter_count ? r->top->parameters[index].function : -1;
    /* A subset has both kinds of constraint in one list. */
    if (found == function ||
        (function == FUNCTION_CONSTRAINT && found == FUNCTION_BARE_CONSTRAINT)) {
        return index;
    }
    if (!note_subset_flaw(
            r, function == FUNCTION_POSITION_RESTRAINT || function == FUNCTION_FLAT_BOTTOM,
            "position restraints without parameters, as gmx convert-tpr -n leaves them")) {
        reader_fail(r->in, inconsistent);
    }
    return 0;
}

/* A subset keeps the terms between molecules as they were in the whole system. */
static int read_term_atom(const topology_reader *r, int atom_count, bool in_molecule)
{
    const int atom = reader_index(r->in, in_molecule ? atom_count : INT32_MAX);
    return note_subset_flaw(r, !in_molecule && atom >= atom_count,
                            "intermolecular interactions of atoms that gmx convert-tpr -n left out")
               ? 0
               : atom;
}

static interaction_list read_list(const topology_reader *r, int function, int atom_count,
                                  bool in_molecule)
{
    const int length = reader_count(r->in, 4);
    const int stride = 1 + function_describe(function)->atoms;
    if (length == 0) {
        return (interaction_list){0, stride, NULL};
    }
    if (stride == 1 || length % stride != 0) {
        reader_fail(r->in, inconsistent);
    }
    int *entries = ARENA_NEW(r->in->pool, int, length);
    for (int k = 0; k < length; k++) {
        entries[k] = k % stride == 0 ? read_parameter_index(r, function)
                                     : read_term_atom(r, atom_count, in_molecule);
    }
    return (interaction_list){length / stride, stride, entries};
}

static void read_lists(const topology_reader *r, int atom_count, interaction_list *lists)
{
    for (int k = 0; k < r->function_count; k++) {
        lists[r->functions[k]] =
            read_list(r, r->functions[k], atom_count, lists != r->top->intermolecular);
    }
}

static void read_exclusions(const topology_reader *r, molecule_type *type)
{
    const int rows = reader_count(r->in, 4);
    const int length = reader_count(r->in, 4);
    int *start = ARENA_NEW(r->in->pool, int, type->atom_count + 1);
    int *excluded = ARENA_NEW(r->in->pool, int, length);
    type->excluded_start = start;
    type->excluded = excluded;
    if (note_subset_flaw(r, rows != type->atom_count,
                         "exclusions for another number of atoms, as gmx convert-tpr -n leaves "
                         "them if an atom is listed twice")) {
        reader_skip_ints(r->in, (size_t)rows + 1 + (size_t)length);
        return;
    }
    bool sound = true;
    for (int i = 0; i <= rows; i++) {
        start[i] = reader_index(r->in, length + 1);
        sound &= i == 0 || start[i] >= start[i - 1];
    }
    for (int k = 0; k < length; k++) {
        excluded[k] = reader_index(r->in, type->atom_count);
    }
    if (!sound) {
        reader_fail(r->in, inconsistent);
    }
}

/* The stages join each kind of list of all the types into one. */
static int64_t count_entries(const molecule_type *type)
{
    int64_t entries = (int64_t)type->atom_count + type->excluded_start[type->atom_count];
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        entries += type->lists[function].count * type->lists[function].stride;
    }
    return entries;
}

static void read_molecule_types(const topology_reader *r)
{
    topology *top = r->top;
    top->type_count = reader_count_within(r->in, 4 * (size_t)r->function_count, MAX_MOLECULE_TYPES,
                                          "molecule types");
    top->types = ARENA_NEW(r->in->pool, molecule_type, top->type_count + 1);
    int64_t entries = 0;
    for (int t = 0; t < top->type_count && !r->in->problem; t++) {
        molecule_type *type = &top->types[t];
        type->name = read_symbol(r);
        read_atoms(r, type);
        read_lists(r, type->atom_count, type->lists);
        reader_skip_ints(r->in, (size_t)reader_count(r->in, 4) + 1); /* charge groups */
        read_exclusions(r, type);
        entries += r->in->problem ? 0 : count_entries(type);
        reader_within(r->in, entries, MAX_LIST_LENGTH, "entries in its molecule types");
    }
}

/* grompp stores them whether or not they differ from the A state's, which have just been read. */
static const vec3 *read_references_b(const topology_reader *r, const vec3 *in_state_a, int count)
{
    reader *in = r->in;
    const size_t end_of_a = in->at;
    const size_t vector_size = 3 * (size_t)in->real_size;
    const int stored = reader_count(in, vector_size);
    const size_t bytes = (size_t)stored * vector_size;
    *r->has_sound_b_state &= stored == count || stored == 0;
    if (stored != count || memcmp(in->data + end_of_a - bytes, in->data + in->at, bytes) == 0) {
        reader_skip(in, bytes, 1);
        return in_state_a;
    }
    vec3 *references = ARENA_NEW(in->pool, vec3, count);
    for (int i = 0; i < count; i++) {
        references[i].x = read_b_value(r, in_state_a[i].x, -FLT_MAX);
        references[i].y = read_b_value(r, in_state_a[i].y, -FLT_MAX);
        references[i].z = read_b_value(r, in_state_a[i].z, -FLT_MAX);
    }
    return references;
}

/* Empty blocks are dropped, so that no walk over molecules is longer than one over atoms. */
static void read_blocks(const topology_reader *r, int atom_count)
{
    topology *top = r->top;
    const int count = reader_count_within(r->in, 20, MAX_MOLECULE_BLOCKS, "molecule blocks");
    top->blocks = ARENA_NEW(r->in->pool, molecule_block, count);
    int64_t atoms = 0;
    for (int b = 0; b < count && !r->in->problem; b++) {
        molecule_type *type = &top->types[reader_index(r->in, top->type_count)];
        const int molecules = reader_index(r->in, INT32_MAX);
        const int64_t size = (int64_t)molecules * type->atom_count;
        reader_skip_ints(r->in, 1);
        const int referenced = reader_count(r->in, 12);
        const vec3 *references = reader_vectors(r->in, referenced);
        const vec3 *references_b = read_references_b(r, references, referenced);
        if (size > atom_count - atoms) {
            reader_fail(r->in, inconsistent);
        } else if (size > 0) {
            top->blocks[top->block_count++] = (molecule_block){
                type, molecules, (int)atoms, .references = referenced == size ? references : NULL,
                .references_b = referenced == size ? references_b : NULL};
            type->copies += molecules;
            atoms += size;
        }
    }
    top->atom_count = reader_int(r->in);
    if (atoms != atom_count || top->atom_count != atom_count) {
        reader_fail(r->in, inconsistent);
    }
}

static void read_maps(const topology_reader *r)
{
    if (r->version < TPR_ATOM_TYPES_REMOVED) { /* those come first */
        const size_t types = (size_t)reader_count(r->in, 4);
        reader_skip_ints(r->in, types);
        reader_skip_reals(r->in, r->version < TPR_IMPLICIT_SOLVENT_REMOVED ? 5 * types : 0);
    }
    const int maps = reader_count(r->in, 1);
    const int side = reader_index(r->in, 1 << 12);
    const int64_t points = (int64_t)maps * side * side;
    if (!reader_has(r->in, points, sizeof(vec4))) {
        return;
    }
    reader_within(r->in, points, MAX_LIST_LENGTH, "points in its CMAP grids");
    vec4 *grids = ARENA_NEW(r->in->pool, vec4, (size_t)points);
    for (int64_t k = 0; k < 4 * points; k++) {
        ((float *)grids)[k] = (float)reader_real(r->in);
    }
    r->top->map_count = maps;
    r->top->map_side = side;
    r->top->maps = grids;
}

static void read_membership(const topology_reader *r, int which)
{
    grouping *groups = &r->top->groupings[which];
    const int count = reader_count(r->in, 1);
    if (count == 0) {
        return;
    }
    uint8_t *of_atom = ARENA_NEW(r->in->pool, uint8_t, count);
    bool sound = count >= r->top->atom_count; /* gmx convert-tpr -n does not shorten it */
    for (int i = 0; i < count; i++) {
        of_atom[i] = (uint8_t)reader_byte(r->in);
        /* Other groupings may number the atoms that they leave out one past their last group. */
        sound &= of_atom[i] <
                 groups->count + (which != GROUPING_TEMPERATURE && which != GROUPING_ENERGY);
    }
    if (!sound) {
        reader_fail(r->in, inconsistent);
    }
    groups->of_atom = of_atom;
}

static void read_groupings(const topology_reader *r)
{
    int *name_index[GROUPING_COUNT];
    for (int g = 0; g < GROUPING_COUNT; g++) {
        const int count = r->top->groupings[g].count = reader_count(r->in, 4);
        name_index[g] = ARENA_NEW(r->in->pool, int, count);
        for (int k = 0; k < count; k++) {
            name_index[g][k] = reader_int(r->in);
        }
    }
    const int name_count = reader_count(r->in, 4);
    const char **names = ARENA_NEW(r->in->pool, const char *, name_count);
    for (int k = 0; k < name_count; k++) {
        names[k] = read_symbol(r);
    }
    for (int g = 0; g < GROUPING_COUNT; g++) {
        grouping *groups = &r->top->groupings[g];
        groups->names = ARENA_NEW(r->in->pool, const char *, groups->count);
        for (int k = 0; k < groups->count; k++) {
            const int index = name_index[g][k];
            groups->names[k] = index >= 0 && index < name_count ? names[index] : "rest";
        }
        read_membership(r, g);
    }
}

static void read_exclusion_group(const topology_reader *r)
{
    topology *top = r->top;
    const int64_t count = reader_int64(r->in);
    if (!reader_has(r->in, count, 4) ||
        !reader_within(r->in, count, MAX_LIST_LENGTH, "entries in a list")) {
        return;
    }
    int *atoms = ARENA_NEW(r->in->pool, int, count);
    for (int i = 0; i < count; i++) {
        atoms[i] = read_term_atom(r, top->atom_count, false);
    }
    top->exclusion_group_size = (int)count;
    top->exclusion_group = atoms;
}

bool tpr_read_topology(reader *in, int atom_count, md_system *sys)
{
    const int version = sys->file_version;
    topology *top = &sys->top;
    bool has_sound_b_state = true;
    topology_reader r = {.in = in,
                         .version = version,
                         .top = top,
                         .settings = &sys->settings,
                         .has_sound_b_state = &has_sound_b_state};
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        if (function_describe(function)->since <= version) {
            r.functions[r.function_count++] = function;
        }
    }
    read_symbols(&r);
    top->title = read_symbol(&r);
    read_parameters(&r);
    read_molecule_types(&r);
    read_blocks(&r, atom_count);
    labels_number_residues(top);
    if (version >= TPR_INTERMOLECULAR && reader_bool(in)) {
        read_lists(&r, atom_count, top->intermolecular);
    }
    read_maps(&r);
    read_groupings(&r);
    if (version >= TPR_EXCLUSION_GROUP) {
        read_exclusion_group(&r);
    }
    return has_sound_b_state;
}
