#include "run/file_set.h"

#include "base/path.h"
#include "formats/claim.h"
#include "formats/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    free(found);
    return same ||
           error_set(err, STATUS_BAD_INPUT, "%s has other energy terms than this run", edr->path);
}

/* A name's folder may differ, so that a run can be moved. */
static bool reopen_marked(output_file *files, const char *const *paths, const output_mark *mark,
                          error *err)
{
    for (int kind = 0; kind < FILE_KINDS; kind++) {
        if (!files[kind].stream && strcmp(path_name(paths[kind]), path_name(mark->path)) == 0) {
            return output_reopen(&files[kind], paths[kind], mark, err);
        }
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "that run wrote %s, which is not among the names of this one's outputs",
                     mark->path);
}

static bool reopen_all(output_file *files, const char *const *paths, const resumption *from,
                       const energy_table *energies, error *err)
{
    error obstacle = {0};
    const bool log_fits = reopen_marked(files, paths, &from->cpt.files[0], &obstacle);
    for (int i = 1; i < from->cpt.file_count && obstacle.code == STATUS_OK; i++) {
        reopen_marked(files, paths, &from->cpt.files[i], &obstacle);
    }
    if (obstacle.code == STATUS_OK && files[FILE_EDR].size > 0) {
        check_energy_names(&files[FILE_EDR], energies, &obstacle);
    }
    return obstacle.code == STATUS_OK ||
           error_set(err, obstacle.code,
                     "cannot append to the outputs of %s: %s; %s-noappend goes on in new files",
                     from->path, obstacle.text,
                     log_fits ? "" : "if the checkpoint is not left from an earlier run, ");
}

bool file_set_open(output_file files[FILE_KINDS], const run_options *options,
                   const resumption *from, const energy_table *energies, error *err)
{
    const step_intervals *every = &energies->sys->settings.every;
    const bool minimises = settings_minimise(&energies->sys->settings);
    const char *const paths[FILE_KINDS] = {options->log, options->edr, options->trr, options->xtc};
    const bool needed[FILE_KINDS] = {true, true, settings_write_trr(&energies->sys->settings),
                                     every->compressed > 0 && !minimises && !options->rerun};
    bool ok = !from->appends || reopen_all(files, paths, from, energies, err);
    for (int kind = 0; kind < FILE_KINDS && ok; kind++) {
        ok = files[kind].stream || !needed[kind] || claim_is_possible(paths[kind], err);
    }
    for (int kind = 0; kind < FILE_KINDS && ok; kind++) {
        ok = files[kind].stream ? output_cut(&files[kind], err)
                                : !needed[kind] || output_open(&files[kind], paths[kind], err);
    }
    /* A ledger describes the log of its name. An elastic run's supervisor sees to its own, and a
     * rerun takes nothing from the run whose frames it reads. */
    ok = ok && (from->appends || options->watcher || options->rerun ||
                ledger_put_aside(options->log, err));
    if (ok && files[FILE_EDR].size == 0) {
        write_energy_names(files[FILE_EDR].stream, energies);
    }
    return ok && output_flush(&files[FILE_EDR], err);
}
