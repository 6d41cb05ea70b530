#include "output/name_clashes.h"

#include "base/path.h"
#include "formats/cpt.h"
#include "formats/file_lock.h"
#include "formats/ledger.h"

#include <string.h>

enum { IS_WRITTEN = 1, IS_CHECKPOINT = 2 };

typedef struct {
    const char *role;
    const char *path; /* NULL if the run has no such file */
    unsigned traits;
} named_file;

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
static bool check_pair(named_file output, named_file other, arena *pool, error *err)
{
    if (!output.path || !other.path || !(output.traits & IS_WRITTEN) ||
        (output.traits & other.traits & IS_CHECKPOINT) || file_is_special(output.path) ||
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

static named_file *list_files(const run_options *options, const md_system *sys, arena *pool,
                              int *count)
{
    const char *latest =
        options_run_dynamics(options, &sys->settings) && !options->number_checkpoints
            ? options->checkpoint_out
            : NULL;
    const named_file inputs[] = {
        {"the run input (-s)", options->input, 0},
        {"the frames to evaluate (-rerun)", options->rerun, 0},
        {"AWH's user data (-awh)",
         sys->settings.awh.bias_count == 1 && sys->settings.awh.biases->has_user_data
             ? options->awh_data
             : NULL,
         0},
        {"PLUMED's input (-plumed)", options->plumed, 0},
        {"the checkpoint to resume from (-cpi)", options->checkpoint_in, IS_CHECKPOINT},
    };
    const named_file others[] = {
        {"the log's ledger", ledger_path(pool, options_path(options, FILE_LOG)), IS_WRITTEN},
        {"the final structure (-c)", options->write_gro && !options->rerun ? options->gro : NULL,
         IS_WRITTEN},
        {"the checkpoint (-cpo)", latest, IS_WRITTEN | IS_CHECKPOINT},
        {"the previous checkpoint (-cpo)", latest ? cpt_previous_path(pool, latest) : NULL,
         IS_WRITTEN | IS_CHECKPOINT},
        {"the summary (-json)", options->json, IS_WRITTEN},
    };
    *count = LENGTH(inputs) + options->file_count + LENGTH(others);
    named_file *files = memcpy(ARENA_NEW(pool, named_file, *count), inputs, sizeof inputs);
    for (int i = 0; i < options->file_count; i++) {
        const file_type *type = options->files[i].type;
        files[LENGTH(inputs) + i] = (named_file){
            arena_printf(pool, "%s (-%s)", type->role, type->option),
            options_write(options, sys, i) ? options_path(options, i) : NULL, IS_WRITTEN};
    }
    memcpy(files + *count - LENGTH(others), others, sizeof others);
    return files;
}

bool name_clashes_check(const run_options *options, const md_system *sys, error *err)
{
    arena pool = {0};
    int count = 0;
    const named_file *files = list_files(options, sys, &pool, &count);
    const bool numbers =
        options->number_checkpoints && options_run_dynamics(options, &sys->settings);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++) {
            ok = ok && check_pair(files[i], files[k], &pool, err);
        }
        if (ok && numbers && files[i].path) {
            const named_file numbered = {
                "a numbered checkpoint (-cpnum)",
                numbered_like(&pool, options->checkpoint_out, files[i].path),
                IS_WRITTEN | IS_CHECKPOINT};
            ok = check_pair(numbered, files[i], &pool, err);
        }
    }
    arena_free(&pool);
    return ok;
}

void name_clashes_avoid(run_options *options, const md_system *sys, arena *pool)
{
    run_file *files =
        arena_extend(pool, options->files, (size_t)options->file_count, 0, sizeof *files);
    for (int i = 0; i < options->file_count; i++) {
        const file_type *type = files[i].type;
        const bool may_yield =
            type->shares_names && !files[i].is_named && options_write(options, sys, i);
        for (int k = 0; may_yield && k < options->file_count; k++) {
            if (k != i && options_write(options, sys, k) &&
                strcmp(options_path(options, i), options_path(options, k)) == 0) {
                files[i].path = path_with_suffix(pool, options_path(options, i),
                                                 arena_printf(pool, "_%s", type->usual_name));
            }
        }
    }
    options->files = files;
}
