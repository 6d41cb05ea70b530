#include "arguments/file_options.h"

#include "base/path.h"
#include "base/words.h"
#include "modules/table.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const command_line *line;
    const char *folder;
} naming;

static const char *in_folder(const naming *n, const char *name)
{
    return n->folder && name ? path_from(n->line->pool, n->folder, name) : name;
}

static const char *value_of(const given_option *option)
{
    return option->count > 0 ? option->values[0] : NULL;
}

/* The name that an option stands for, given the extensions that GROMACS takes for it, between
 * spaces. A name that has one of them, in capitals or not, is complete. Any other gets the first,
 * or with `is_input` the first under which a file exists. */
static const char *complete(const naming *n, const char *given, const char *usual,
                            const char *extensions, bool is_input)
{
    arena *pool = n->line->pool;
    const char *common = option_text(n->line, OPTION_DEFAULT_NAME);
    const char *stem = in_folder(n, given ? given : common && *common ? common : usual);
    const word_list known = words_split(pool, extensions, " ");
    for (int i = 0; given && i < known.count; i++) {
        if (path_has_extension(given, known.words[i])) {
            return stem;
        }
    }
    for (int i = 0; is_input && i < known.count; i++) {
        const char *name = arena_printf(pool, "%s%s", stem, known.words[i]);
        if (access(name, F_OK) == 0) {
            return name;
        }
    }
    return arena_printf(pool, "%s%.*s", stem, (int)strcspn(extensions, " "), extensions);
}

static const char *output_name(const naming *n, option_id id, const char *usual,
                               const char *extensions)
{
    return complete(n, option_text(n->line, id), usual, extensions, false);
}

/* A file that exists only under the name as given is read, whatever its extension. */
static const char *input_name(const naming *n, option_id id, const char *usual,
                              const char *extensions)
{
    const char *name = complete(n, option_text(n->line, id), usual, extensions, true);
    const char *given = in_folder(n, option_text(n->line, id));
    struct stat info;
    return given && access(name, F_OK) != 0 && stat(given, &info) == 0 && S_ISREG(info.st_mode)
               ? given
               : name;
}

static void name_growing_files(const naming *n, run_options *options)
{
    options->file_count = modules_count_file_types();
    run_file *files = ARENA_NEW(n->line->pool, run_file, options->file_count);
    for (int i = 0; i < options->file_count; i++) {
        const file_type *type = files[i].type = modules_file_type(i);
        const given_option *given = &n->line->files[i];
        files[i].is_named = value_of(given) != NULL;
        if (given->info || !type->needs_option) {
            files[i].path = complete(n, value_of(given), type->usual_name, type->extensions, false);
        }
    }
    options->files = files;
}

void file_options_set(const command_line *line, run_options *options)
{
    const naming n = {line, options->folder};
    name_growing_files(&n, options);
    options->directories = line->given[OPTION_DIRECTORIES].values;
    options->directory_count = line->given[OPTION_DIRECTORIES].count;
    options->input = input_name(&n, OPTION_INPUT, "topol", ".tpr");
    if (option_is_given(line, OPTION_RERUN)) {
        options->rerun =
            input_name(&n, OPTION_RERUN, "rerun", ".xtc .trr .gro .g96 .pdb .cpt .tng .h5md");
    }
    options->awh_data = input_name(&n, OPTION_AWH_DATA, "awhinit", ".xvg");
    if (option_is_given(line, OPTION_PLUMED)) {
        options->plumed = input_name(&n, OPTION_PLUMED, "plumed", ".dat");
    }
    if (option_is_given(line, OPTION_INDEX)) {
        options->replex.index = input_name(&n, OPTION_INDEX, "index", ".ndx");
    }
    if (option_is_given(line, OPTION_CHECKPOINT_IN)) {
        options->checkpoint_in = input_name(&n, OPTION_CHECKPOINT_IN, "state", ".cpt");
    }
    options->checkpoint_out = output_name(&n, OPTION_CHECKPOINT_OUT, "state", ".cpt");
    options->gro = output_name(&n, OPTION_GRO, "confout", ".gro .g96 .pdb .brk .ent .esp");
    options->json = option_text(line, OPTION_JSON);
    if (options->json && !*options->json) {
        error_set(line->err, STATUS_BAD_INPUT, "-json needs the name of a file");
    }
    options->json = in_folder(&n, options->json);
    options->xvg = (xvg_style)option_choice(line, OPTION_XVG);
    options->write_gro = option_is_left_on(line, OPTION_CONFOUT);
}
