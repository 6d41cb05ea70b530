#include "restart/resume.h"

#include "base/path.h"
#include "formats/input.h"
#include "model/lambda.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NO_FILE = -1 };

void resume_name_previous(const char *path, error *err)
{
    arena pool = {0};
    const char *previous = cpt_previous_path(&pool, path);
    const error damage = *err;
    error other = {0};
    checkpoint cpt = {0};
    *err = (error){0};
    if (!path_exists(previous)) {
        error_set(err, damage.code, "%s; there is no previous checkpoint, %s", damage.text,
                  previous);
    } else if (cpt_read(previous, &cpt, &other)) {
        error_set(err, damage.code,
                  "%s; the previous checkpoint, of step %" PRId64 ", is whole: use -cpi %s",
                  damage.text, cpt.state.step, previous);
    } else {
        error_set(err, damage.code, "%s; the previous checkpoint, %s, cannot be read either",
                  damage.text, previous);
    }
    arena_free(&cpt.memory);
    arena_free(&pool);
}

/* Collective. Leaves from->path NULL if there is no such file. */
static bool read_for_all(const char *path, const rank_set *ranks, resumption *from, error *err)
{
    input_file file = {0};
    int64_t size = NO_FILE;
    if (ranks->rank == 0 && path_exists(path) && input_open(&file, path, err)) {
        size = (int64_t)file.size;
    }
    ranks_max(ranks, &size, 1, err);
    if (size != NO_FILE) {
        uint8_t *copy = ranks->rank == 0 ? NULL : memory_alloc((size_t)size, 1);
        const uint8_t *bytes = copy ? copy : file.data;
        ranks_broadcast(ranks, (void *)bytes, (size_t)size);
        from->path = path;
        cpt_parse(bytes, (size_t)size, path, &from->cpt, err);
        memory_free(copy);
    }
    input_close(&file);
    if (ranks->rank == 0 && err->code == STATUS_BAD_INPUT) {
        resume_name_previous(path, err);
    }
    return ranks_agree(ranks, err);
}

static bool has_known_state(const md_state *state, const run_settings *s)
{
    const double number = state->coupling.lambda_state;
    return !settings_move_lambda_state(s) || (number >= 0 && number < s->free_energy.state_count);
}

/* So that the samples of two windows never meet in one file. */
static bool has_same_lambda(const checkpoint *cpt, const run_settings *s)
{
    const double state = cpt->state.coupling.lambda_state;
    bool is_same =
        has_known_state(&cpt->state, s) && (!cpt->searched || has_known_state(cpt->searched, s));
    for (int c = 0; c < LAMBDA_COMPONENTS && is_same; c++) {
        is_same = fabs(cpt->lambda[c] - settings_lambda_in(s, state, c, cpt->state.step)) < 1e-5;
    }
    return is_same;
}

static const char *find_difference(const checkpoint *cpt, const md_system *sys)
{
    const run_settings *s = &sys->settings;
    return cpt->atom_count != sys->top.atom_count                     ? "number of atoms"
           : cpt->thermostat_group_count != s->thermostat_group_count ? "number of tc-grps"
           : cpt->integrator != s->choices[CHOICE_INTEGRATOR]         ? "integrator"
           : cpt->entries != cpt_entries_for(s)
               ? "kind of thermostat or barostat, or use of free energy or of previous pull centres"
           : !has_same_lambda(cpt, s) ? "lambda"
                                      : NULL;
}

static bool check_fit(const resumption *from, const run_options *options, const md_system *sys,
                      error *err)
{
    const run_settings *s = &sys->settings;
    const char *difference = find_difference(&from->cpt, sys);
    if (difference) {
        return error_set(err, STATUS_BAD_INPUT,
                         "%s does not belong to %s: they differ in their %s. To change settings, "
                         "make a new input with gmx grompp -t, and leave out -cpi",
                         from->path, options->input, difference);
    }
    const int64_t last = s->first_step + s->steps;
    return options->steps != STEPS_FROM_INPUT || s->steps < 0 || from->cpt.state.step <= last ||
           error_set(err, STATUS_BAD_INPUT,
                     "%s is at step %" PRId64 ", but %s ends at step %" PRId64
                     "; use gmx convert-tpr -extend, or -nsteps",
                     from->path, from->cpt.state.step, options->input, last);
}

static bool has_part_number(const char *path)
{
    const char *end = path_extension(path);
    const char *digits = end;
    while (digits > path && strchr("0123456789", digits[-1])) {
        digits--;
    }
    return end - digits >= 4 && digits - path >= 5 && strncmp(digits - 5, ".part", 5) == 0;
}

static bool decide_on_appending(const run_options *options, resumption *from, error *err)
{
    const char *obstacle = from->cpt.double_precision ? "they are in double precision"
                           : has_part_number(from->cpt.files[0].path) ? "that run used -noappend"
                                                                      : NULL;
    from->appends = options->append != APPEND_NEVER && !obstacle;
    return from->appends || options->append != APPEND_ALWAYS ||
           error_set(err, STATUS_BAD_INPUT, "cannot append to the outputs of %s: %s", from->path,
                     obstacle);
}

static bool has_relatives(const char *path)
{
    arena pool = {0};
    const char *name = path_name(path);
    const size_t stem = (size_t)(path_extension(path) - name);
    DIR *folder = opendir(path_folder(&pool, path));
    bool found = false;
    for (const struct dirent *entry = NULL; folder && !found && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, stem) != 0) {
            continue;
        }
        const char *rest = entry->d_name + stem;
        found = path_has_extension(rest, ".cpt") &&
                (strncmp(rest, "_prev.", 6) == 0 || strncmp(rest, "_step", 5) == 0);
    }
    if (folder) {
        closedir(folder);
    }
    arena_free(&pool);
    return found;
}

bool resume_find(const run_options *options, const md_system *sys, const rank_set *ranks,
                 resumption *from, error *err)
{
    *from = (resumption){.part = 1};
    if (!options->checkpoint_in) {
        return true;
    }
    if (!read_for_all(options->checkpoint_in, ranks, from, err)) {
        return false;
    }
    if (!from->path) {
        from->overlooks_others = ranks->rank == 0 && has_relatives(options->checkpoint_in);
        return options->append != APPEND_ALWAYS ||
               error_set(err, STATUS_BAD_INPUT,
                         "-append needs the checkpoint %s, which is missing; leave out -append to "
                         "start afresh",
                         options->checkpoint_in);
    }
    from->part = from->cpt.part + 1;
    return check_fit(from, options, sys, err) && decide_on_appending(options, from, err);
}

void resume_name_outputs(const resumption *from, run_options *options, arena *pool)
{
    if (from->path ? !from->appends : options->append == APPEND_NEVER) {
        const char *suffix = arena_printf(pool, ".part%04d", from->part);
        run_file *files =
            arena_extend(pool, options->files, (size_t)options->file_count, 0, sizeof *files);
        for (int i = 0; i < options->file_count; i++) {
            files[i].path = files[i].path ? path_with_suffix(pool, files[i].path, suffix) : NULL;
        }
        options->files = files;
        options->gro = path_with_suffix(pool, options->gro, suffix);
    }
}
