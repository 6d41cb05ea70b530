#include "cli/file_options.h"

#include "base/path.h"
#include "base/words.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The name that an option stands for, given the extensions that GROMACS takes for it, between
 * spaces. A name that has one of them, in capitals or not, is complete. Any other gets the first,
 * or with `is_input` the first under which a file exists. */
static const char *complete(const command_line *line, option_id id, const char *usual,
                            const char *extensions, bool is_input)
{
    const char *given = option_text(line, id);
    const char *common = option_text(line, OPTION_DEFAULT_NAME);
    const char *stem = given ? given : common && *common ? common : usual;
    const word_list known = words_split(line->pool, extensions, " ");
    for (int i = 0; given && i < known.count; i++) {
        if (path_has_extension(given, known.words[i])) {
            return given;
        }
    }
    for (int i = 0; is_input && i < known.count; i++) {
        const char *name = arena_printf(line->pool, "%s%s", stem, known.words[i]);
        if (access(name, F_OK) == 0) {
            return name;
        }
    }
    return arena_printf(line->pool, "%s%.*s", stem, (int)strcspn(extensions, " "), extensions);
}

static const char *output_name(const command_line *line, option_id id, const char *usual,
                               const char *extensions)
{
    return complete(line, id, usual, extensions, false);
}

/* A file that exists only under the name as given is read, whatever its extension. */
static const char *input_name(const command_line *line, option_id id, const char *usual,
                              const char *extensions)
{
    const char *given = option_text(line, id);
    const char *name = complete(line, id, usual, extensions, true);
    struct stat info;
    return given && access(name, F_OK) != 0 && stat(given, &info) == 0 && S_ISREG(info.st_mode)
               ? given
               : name;
}

void file_options_set(const command_line *line, run_options *options)
{
    options->directories = line->given[OPTION_DIRECTORIES].values;
    options->directory_count = line->given[OPTION_DIRECTORIES].count;
    options->input = input_name(line, OPTION_INPUT, "topol", ".tpr");
    if (option_is_given(line, OPTION_RERUN)) {
        options->rerun =
            input_name(line, OPTION_RERUN, "rerun", ".xtc .trr .gro .g96 .pdb .cpt .tng .h5md");
    }
    if (option_is_given(line, OPTION_CHECKPOINT_IN)) {
        options->checkpoint_in = input_name(line, OPTION_CHECKPOINT_IN, "state", ".cpt");
    }
    options->checkpoint_out = output_name(line, OPTION_CHECKPOINT_OUT, "state", ".cpt");
    options->trr = output_name(line, OPTION_TRR, "traj", ".trr .cpt .tng .h5md");
    options->xtc = output_name(line, OPTION_XTC, "traj_comp", ".xtc .tng .h5md");
    options->gro = output_name(line, OPTION_GRO, "confout", ".gro .g96 .pdb .brk .ent .esp");
    options->edr = output_name(line, OPTION_EDR, "ener", ".edr");
    options->log = output_name(line, OPTION_LOG, "md", ".log");
    options->json = option_text(line, OPTION_JSON);
    if (options->json && !*options->json) {
        error_set(line->err, STATUS_BAD_INPUT, "-json needs the name of a file");
    }
    options->write_gro = option_is_left_on(line, OPTION_CONFOUT);
}
