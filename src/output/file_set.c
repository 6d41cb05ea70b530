#include "output/file_set.h"

#include "base/path.h"
#include "formats/file_lock.h"
#include "formats/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_always_written(const md_system *sys, const run_options *options)
{
    (void)sys;
    (void)options;
    return true;
}

static bool writes_trr(const md_system *sys, const run_options *options)
{
    (void)options;
    return settings_write_trr(&sys->settings);
}

static bool writes_xtc(const md_system *sys, const run_options *options)
{
    return sys->settings.every.compressed > 0 && options_run_dynamics(options, &sys->settings);
}

const file_type core_file_types[CORE_FILES] = {
    [FILE_LOG] = {"g", "md", ".log", "the log", .is_written = is_always_written},
    [FILE_EDR] = {"e", "ener", ".edr", "the energies", .is_written = is_always_written},
    [FILE_TRR] = {"o", "traj", ".trr .cpt .tng .h5md", "the trajectory", .is_written = writes_trr},
    [FILE_XTC] = {"x", "traj_comp", ".xtc .tng .h5md", "the compressed trajectory",
                  .is_written = writes_xtc},
};

static void write_energy_names(FILE *out, const void *content)
{
    const energy_table *energies = content;
    edr_write_names(out, energies->terms, energies->count);
}

static bool check_energy_names(const output_file *edr, const energy_table *energies, error *err)
{
    size_t size = 0;
    char *wanted = memory_written_by(write_energy_names, energies, &size);
    char *found = memory_alloc(size, 1);
    const bool same = pread(fileno(edr->stream), found, size, 0) == (ssize_t)size &&
                      memcmp(found, wanted, size) == 0;
    free(wanted);
    memory_free(found);
    return same ||
           error_set(err, STATUS_BAD_INPUT, "%s has other energy terms than this run", edr->path);
}

/* A name's folder may differ, so that a run can be moved. Under -deffnm the modules' files have one
 * name, so only those that are written count. */
static bool reopen_marked(output_file *files, const md_system *sys, const run_options *options,
                          const output_mark *mark, error *err)
{
    for (int i = 0; i < options->file_count; i++) {
        const char *path =
            i < CORE_FILES || options_write(options, sys, i) ? options_path(options, i) : NULL;
        if (path && !files[i].stream && strcmp(path_name(path), path_name(mark->path)) == 0) {
            return output_reopen(&files[i], path, mark, err);
        }
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "that run wrote %s, which is not among the names of this one's outputs",
                     mark->path);
}

static bool reopen_all(output_file *files, const run_options *options, const checkpoint *cpt,
                       const energy_table *energies, error *err)
{
    error obstacle = {0};
    const bool log_fits = reopen_marked(files, energies->sys, options, &cpt->files[0], &obstacle);
    for (int i = 1; i < cpt->file_count && obstacle.code == STATUS_OK; i++) {
        reopen_marked(files, energies->sys, options, &cpt->files[i], &obstacle);
    }
    if (obstacle.code == STATUS_OK && files[FILE_EDR].size > 0) {
        check_energy_names(&files[FILE_EDR], energies, &obstacle);
    }
    return obstacle.code == STATUS_OK ||
           error_set(err, obstacle.code,
                     "cannot append to the outputs of %s: %s; %s-noappend goes on in new files",
                     options->checkpoint_in, obstacle.text,
                     log_fits ? "" : "if the checkpoint is not left from an earlier run, ");
}

bool file_set_open(output_file *files, const run_options *options, const checkpoint *appended,
                   const energy_table *energies, error *err)
{
    const int backups = options->most_backups;
    bool ok = !appended || reopen_all(files, options, appended, energies, err);
    for (int i = 0; i < options->file_count && ok; i++) {
        ok = files[i].stream || !options_write(options, energies->sys, i) ||
             file_can_be_created(options_path(options, i), backups, err);
    }
    for (int i = 0; i < options->file_count && ok; i++) {
        ok = files[i].stream ? output_cut(&files[i], err)
                             : !options_write(options, energies->sys, i) ||
                                   output_open(&files[i], options_path(options, i), backups, err);
    }
    /* A ledger describes the log of its name. An elastic run's supervisor sees to its own, and a
     * rerun takes nothing from the run whose frames it reads. */
    ok = ok && (appended || options->watcher || options->rerun ||
                ledger_put_aside(options_path(options, FILE_LOG), backups, err));
    if (ok && files[FILE_EDR].size == 0) {
        write_energy_names(files[FILE_EDR].stream, energies);
    }
    return ok && output_flush(&files[FILE_EDR], err);
}
