/* The key-value trees, where GROMACS's newer modules keep their settings. Every value must belong
 * to the electric field, to output control, or to a module that is known here and switched off. */
#include "formats/tpr_fields.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DEPTH = 16, MAX_PATH = 256, KEY_COLUMNS = 33, LEVEL_INDENT = 2 };

typedef struct {
    const char *prefix;     /* of the paths of its values */
    const char *switch_key; /* the value that turns it on when not zero, false or "inactive" */
    const char *name;
} tree_module;

static const tree_module modules[] = {
    {"/applied-forces/density-guided-simulation/", "active", "density-guided-simulation"},
    {"/applied-forces/qmmm-cp2k/", "active", "QM/MM"},
    {"/applied-forces/colvars/", "active", "Colvars"},
    {"/applied-forces/nnpot/", "active", "neural network potentials (nnpot)"},
    {"/fast-multipole-method/", "backend", "the fast multipole method"},
};

/* In the log's order. */
static const struct {
    const char *key;
    size_t offset;
} output_intervals[] = {
    {"nstxout", offsetof(step_intervals, positions)},
    {"nstvout", offsetof(step_intervals, velocities)},
    {"nstfout", offsetof(step_intervals, forces)},
    {"nstlog", offsetof(step_intervals, log)},
    {"nstcalcenergy", offsetof(step_intervals, energy_sum)},
    {"nstenergy", offsetof(step_intervals, energy_file)},
    {"nstxout-compressed", offsetof(step_intervals, compressed)},
};

static const char *const field_keys[] = {"E0", "omega", "t0", "sigma"};

typedef struct {
    const settings_reader *r;
    tpr_listing *list;  /* NULL if the tree is not listed */
    unsigned outputs;   /* a bit for each interval that was found, and one for the precision */
    bool skips_unknown; /* one name is enough for a module that is not known */
} tree_walk;

static int *output_interval(run_settings *s, int k)
{
    return (int *)(void *)((char *)&s->every + output_intervals[k].offset);
}

static double *field_value(electric_field *field, int k)
{
    return (double *const[]){&field->strength, &field->frequency, &field->peak, &field->width}[k];
}

static bool take_field_value(const settings_reader *r, const char *path, double value)
{
    for (int k = 0; k < 3 * LENGTH(field_keys); k++) {
        char wanted[MAX_PATH];
        snprintf(wanted, sizeof wanted, "/applied-forces/electric-field/%c/%s", 'x' + k / 4,
                 field_keys[k % 4]);
        if (strcmp(path, wanted) == 0) {
            *field_value(&r->s->fields[k / 4], k % 4) = field_finite(r, path + 1, value);
            return true;
        }
    }
    return false;
}

static bool take_output_value(tree_walk *walk, const char *path, double value)
{
    static const char prefix[] = "/output-control/";
    if (walk->r->version < TPR_OUTPUT_IN_TREE || strncmp(path, prefix, sizeof prefix - 1) != 0) {
        return false;
    }
    const char *key = path + sizeof prefix - 1;
    for (int k = 0; k < LENGTH(output_intervals); k++) {
        if (strcmp(key, output_intervals[k].key) == 0 && fabs(value) <= INT32_MAX) {
            *output_interval(walk->r->s, k) = (int)value;
            walk->outputs |= 1U << k;
            return true;
        }
    }
    if (strcmp(key, "x-compression-precision") == 0) {
        walk->r->s->compressed_precision = field_finite(walk->r, "compressed-x-precision", value);
        walk->outputs |= 1U << LENGTH(output_intervals);
        return true;
    }
    /* The names from which grompp made the topology's groups. */
    return strcmp(key, "compressed-x-groups") == 0 || strcmp(key, "energy-groups") == 0;
}

static void judge_value(tree_walk *walk, const char *path, double value)
{
    run_settings *settings = walk->r->s;
    if (take_field_value(walk->r, path, value) || take_output_value(walk, path, value)) {
        return;
    }
    for (int m = 0; m < LENGTH(modules); m++) {
        if (strncmp(path, modules[m].prefix, strlen(modules[m].prefix)) == 0) {
            const bool is_switch = strcmp(strrchr(path, '/') + 1, modules[m].switch_key) == 0;
            tpr_note_extra(settings, is_switch && value != 0, modules[m].name);
            return;
        }
    }
    if (!walk->skips_unknown) {
        walk->skips_unknown = true;
        tpr_note_extra(settings, true,
                       arena_printf(walk->r->in->pool, "the unknown setting %s", path + 1));
    }
}

/* Lists the value and returns it. A text counts as 1, unless it says that something is off. */
static double read_scalar(reader *in, tpr_listing *list, int tag)
{
    if (tag == 's') {
        const char *text = reader_string(in);
        listing_printf(list, "%s", text);
        return strcmp(text, "inactive") != 0;
    }
    if (tag == 'b') {
        const bool on = reader_bool(in);
        listing_printf(list, "%s", on ? "true" : "false");
        return on;
    }
    if (tag == 'f' || tag == 'd') {
        const double value = field_any_number(in, tag == 'f' ? sizeof(float) : sizeof(double));
        listing_printf(list, "%g", value);
        return value;
    }
    if (tag != 'c' && tag != 'u' && tag != 'i' && tag != 'l') {
        reader_fail(in, "its key-value tree is damaged");
    }
    const int64_t value = tag == 'l'   ? reader_int64(in)
                          : tag == 'i' ? reader_int(in)
                                       : reader_byte(in);
    listing_printf(list, "%" PRId64, value);
    return (double)value;
}

static void list_title(tpr_listing *list, int depth, const char *key)
{
    listing_printf(list, "%*s%s:\n", LISTING_INDENT + LEVEL_INDENT * depth, "", key);
}

static void list_key(tpr_listing *list, int depth, const char *key)
{
    const int indent = LISTING_INDENT + LEVEL_INDENT * depth;
    listing_printf(list, "%*s%-*s = ", indent, "", KEY_COLUMNS - indent, key);
}

static void read_object(tree_walk *walk, const char *path, int depth);

/* Its elements are all objects, or all plain values. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void read_array(tree_walk *walk, const char *path, const char *key, int depth)
{
    reader *in = walk->r->in;
    const int count = reader_count(in, 2);
    reader ahead = *in;
    const bool has_objects = count == 0 || reader_byte(&ahead) == 'O';
    (has_objects ? list_title : list_key)(walk->list, depth, key);
    for (int i = 0; i < count && !in->problem; i++) {
        const int tag = reader_byte(in);
        if (tag == 'O') {
            read_object(walk, path, depth + 1);
        } else {
            listing_printf(walk->list, "%s ", i == 0 ? "[" : "");
            judge_value(walk, path, read_scalar(in, walk->list, tag));
        }
    }
    listing_printf(walk->list, "%s", has_objects ? "" : " ]\n");
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void read_object(tree_walk *walk, const char *path, int depth)
{
    reader *in = walk->r->in;
    if (depth == MAX_DEPTH) {
        reader_fail(in, "its key-value tree is nested too deeply");
    }
    const int count = reader_count(in, 2);
    for (int i = 0; i < count && !in->problem; i++) {
        const char *key = reader_string(in);
        char child[MAX_PATH];
        snprintf(child, sizeof child, "%.190s/%.60s", path, key);
        const int tag = reader_byte(in);
        if (tag == 'O') {
            list_title(walk->list, depth, key);
            read_object(walk, child, depth + 1);
        } else if (tag == 'A') {
            read_array(walk, child, key, depth);
        } else {
            list_key(walk->list, depth, key);
            judge_value(walk, child, read_scalar(in, walk->list, tag));
            listing_printf(walk->list, "\n");
        }
    }
}

void tpr_read_option_tree(const settings_reader *r)
{
    tree_walk walk = {.r = r, .list = r->list};
    listing_seek(r->list, "applied-forces");
    read_object(&walk, "", 0);
    if (r->version >= TPR_OUTPUT_IN_TREE && walk.outputs != (2U << LENGTH(output_intervals)) - 1) {
        reader_fail(r->in, "it lacks some settings of the output, so it is damaged");
    }
}

void tpr_read_internal_tree(const settings_reader *r)
{
    /* A module that is on stores working data here, which need not be named after it. */
    read_object(&(tree_walk){.r = r, .skips_unknown = r->s->extra_count > 0}, "", 0);
}

static void read_inline_field(const settings_reader *r, int axis)
{
    reader *in = r->in;
    const int in_space = reader_count(in, 8);
    const int in_time = reader_count(in, 8);
    if (tpr_note_extra(r->s, in_space > 1 || in_time > 1, "electric fields of several terms") ||
        in_space == 0) {
        reader_skip_reals(in, 2 * ((size_t)in_space + (size_t)in_time));
        return;
    }
    electric_field *field = &r->s->fields[axis];
    field->strength = reader_real(in);
    field->peak = reader_real(in);
    field->frequency = in_time ? reader_real(in) : 0;
    field->width = in_time ? reader_real(in) : 0;
    list_title(r->list, 2, (const char[]){(char)('x' + axis), '\0'});
    for (int k = 0; k < LENGTH(field_keys); k++) {
        list_key(r->list, 3, field_keys[k]);
        listing_printf(r->list, "%g\n", *field_value(field, k));
    }
}

void tpr_read_inline_fields(const settings_reader *r)
{
    listing_seek(r->list, "applied-forces");
    list_title(r->list, 0, "applied-forces");
    list_title(r->list, 1, "electric-field");
    for (int axis = 0; axis < 3; axis++) {
        read_inline_field(r, axis);
    }
}

void tpr_list_output_intervals(const settings_reader *r)
{
    for (int k = 0; k < LENGTH(output_intervals); k++) {
        listing_add_int(r->list, output_intervals[k].key, *output_interval(r->s, k));
    }
    listing_add_real(r->list, "compressed-x-precision", r->s->compressed_precision);
}
