#include "run/name_clashes.h"

#include "base/path.h"
#include "formats/claim.h"
#include "formats/ledger.h"
#include "run/resume.h"

#include <string.h>

enum { IS_WRITTEN = 1, IS_CHECKPOINT = 2 };

typedef struct {
    const char *role;
    const char *path; /* NULL if the run has no such file */
    unsigned traits;
} run_file;

/* With -cpnum: the name of a numbered checkpoint that `other` could be, or else NULL. */
static const char *numbered_like(arena *pool, const char *usual, const char *other)
{
    const char *name = path_name(path_resolve(pool, other));
    const char *end = path_extension(name);
    const char *digits = end;
    while (digits > name && strchr("0123456789", digits[-1])) {
        digits--;
    }
    const char *suffix = arena_printf(pool, "_step%.*s", (int)(end - digits), digits);
    return digits < end ? path_with_suffix(pool, usual, suffix) : NULL;
}

/* Checkpoints take each other's places by design. */
static bool check_pair(run_file output, run_file other, arena *pool, error *err)
{
    if (!output.path || !other.path || !(output.traits & IS_WRITTEN) ||
        (output.traits & other.traits & IS_CHECKPOINT) || claim_is_special(output.path) ||
        (!paths_are_same(output.path, other.path) &&
         strcmp(path_resolve(pool, output.path), path_resolve(pool, other.path)) != 0)) {
        return true;
    }
    if (other.traits & IS_WRITTEN) {
        return error_set(err, STATUS_BAD_INPUT,
                         "%s, %s, and %s, %s, would be one file; give one of them another name",
                         other.role, other.path, output.role, output.path);
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "the run would write over %s, %s, with %s, %s; give that output another name",
                     other.path, other.role, output.role, output.path);
}

bool name_clashes_check(const run_options *options, const run_settings *settings, error *err)
{
    arena pool = {0};
    const bool is_dynamics = !options->rerun && !settings_minimise(settings);
    const char *saved = is_dynamics ? options->checkpoint_out : NULL;
    const char *latest = options->number_checkpoints ? NULL : saved;
    const run_file files[] = {
        {"the run input (-s)", options->input, 0},
        {"the frames to evaluate (-rerun)", options->rerun, 0},
        {"the checkpoint to resume from (-cpi)", options->checkpoint_in, IS_CHECKPOINT},
        {"the log (-g)", options->log, IS_WRITTEN},
        {"the log's ledger", ledger_path(&pool, options->log), IS_WRITTEN},
        {"the energies (-e)", options->edr, IS_WRITTEN},
        {"the trajectory (-o)", settings_write_trr(settings) ? options->trr : NULL, IS_WRITTEN},
        {"the compressed trajectory (-x)",
         is_dynamics && settings->every.compressed > 0 ? options->xtc : NULL, IS_WRITTEN},
        {"the final structure (-c)", options->write_gro && !options->rerun ? options->gro : NULL,
         IS_WRITTEN},
        {"the checkpoint (-cpo)", latest, IS_WRITTEN | IS_CHECKPOINT},
        {"the previous checkpoint (-cpo)", latest ? checkpoint_previous(&pool, latest) : NULL,
         IS_WRITTEN | IS_CHECKPOINT},
        {"the summary (-json)", options->json, IS_WRITTEN},
    };
    bool ok = true;
    for (int i = 0; i < LENGTH(files); i++) {
        for (int k = 0; k < i; k++) {
            ok = ok && check_pair(files[i], files[k], &pool, err);
        }
        if (ok && saved && options->number_checkpoints && files[i].path) {
            const run_file numbered = {"a numbered checkpoint (-cpnum)",
                                       numbered_like(&pool, saved, files[i].path),
                                       IS_WRITTEN | IS_CHECKPOINT};
            ok = check_pair(numbered, files[i], &pool, err);
        }
    }
    arena_free(&pool);
    return ok;
}
