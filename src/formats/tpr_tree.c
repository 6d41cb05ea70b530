/* The key-value trees, where GROMACS's newer modules keep their settings. Every value must belong
 * to the electric field, or to a module that is known here and switched off. */
#include "formats/tpr_parts.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 16, MAX_PATH = 256 };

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

static bool take_field_value(run_settings *settings, const char *path, double value)
{
    static const char *const keys[] = {"E0", "omega", "t0", "sigma"};
    for (int k = 0; k < 3 * LENGTH(keys); k++) {
        char wanted[MAX_PATH];
        electric_field *field = &settings->fields[k / 4];
        double *const places[] = {&field->strength, &field->frequency, &field->peak, &field->width};
        snprintf(wanted, sizeof wanted, "/applied-forces/electric-field/%c/%s", 'x' + k / 4,
                 keys[k % 4]);
        if (strcmp(path, wanted) == 0) {
            *places[k % 4] = value;
            return true;
        }
    }
    return false;
}

static void judge_value(reader *in, run_settings *settings, const char *path, double value)
{
    if (take_field_value(settings, path, value)) {
        return;
    }
    for (int m = 0; m < LENGTH(modules); m++) {
        if (strncmp(path, modules[m].prefix, strlen(modules[m].prefix)) == 0) {
            const bool is_switch = strcmp(strrchr(path, '/') + 1, modules[m].switch_key) == 0;
            tpr_note_extra(settings, is_switch && value != 0, modules[m].name);
            return;
        }
    }
    /* A module that is on stores working data as well, which need not be listed after it. */
    if (settings->extra_count == 0) {
        tpr_note_extra(settings, true, arena_printf(in->pool, "the unknown setting %s", path + 1));
    }
}

/* A text counts as 1, unless it says that something is off. */
static double read_scalar(reader *in, int tag)
{
    switch (tag) {
    case 's':
        return strcmp(reader_string(in), "inactive") != 0;
    case 'b':
        return reader_bool(in);
    case 'c':
    case 'u':
        return reader_byte(in);
    case 'i':
        return reader_int(in);
    case 'l':
        return (double)reader_int64(in);
    case 'f':
        return reader_float(in);
    case 'd':
        return reader_double(in);
    default:
        reader_fail(in, "its key-value tree is damaged");
        return 0;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void read_value(reader *in, run_settings *settings, const char *path, int tag, int depth)
{
    if (tag != 'O' && tag != 'A') {
        judge_value(in, settings, path, read_scalar(in, tag));
        return;
    }
    if (depth == MAX_DEPTH) {
        reader_fail(in, "its key-value tree is nested too deeply");
    }
    const int count = reader_count(in, 2);
    for (int i = 0; i < count && !in->problem; i++) {
        char child[MAX_PATH];
        snprintf(child, sizeof child, "%.190s%s%.60s", path, tag == 'O' ? "/" : "",
                 tag == 'O' ? reader_string(in) : "");
        read_value(in, settings, child, reader_byte(in), depth + 1);
    }
}

void tpr_read_tree(reader *in, run_settings *settings)
{
    read_value(in, settings, "", 'O', 0);
}
