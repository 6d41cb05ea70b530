#include "elastic/position.h"

#include "base/path.h"
#include "formats/tpr.h"
#include "modules/table.h"
#include "output/name_clashes.h"
#include "sim/preparation.h"

/* What is wrong with a checkpoint is for the ranks to say. */
static bool read_step(const char *path, int64_t *step)
{
    error ignored = {0};
    checkpoint cpt = {0};
    const bool ok = cpt_read(path, &cpt, &ignored);
    *step = ok ? cpt.state.step : *step;
    arena_free(&cpt.memory);
    return ok;
}

static run_position find_set(const run_options *options)
{
    arena pool = {0};
    run_position at = {.last_step = ENDLESS};
    for (int i = 0; i < options->directory_count && options->checkpoint_in && !at.continues; i++) {
        at.continues =
            path_exists(path_from(&pool, options->directories[i], options->checkpoint_in));
    }
    arena_free(&pool);
    return at;
}

bool position_find(const run_options *options, run_position *at, error *err)
{
    if (options->directory_count > 0) {
        *at = find_set(options);
        return true;
    }
    md_system sys;
    if (tpr_read(options->input, &sys, err) && modules_check_support(&sys, options->input, err) &&
        name_clashes_check(options, &sys, err)) {
        const run_settings *s = &sys.settings;
        *at = (run_position){.origin = s->first_step, .step = s->first_step, .dt = s->dt};
        at->continues = options->checkpoint_in && read_step(options->checkpoint_in, &at->step);
        at->last_step = preparation_last_step(options, s, at->step);
        stat(options->checkpoint_out, &at->foreign);
        if (settings_minimise(s)) {
            error_set(
                err, STATUS_BAD_INPUT,
                "%s is a minimisation, which has no checkpoints to resize by; use sundog mdrun",
                options->input);
        }
    }
    arena_free(&sys.memory);
    return err->code == STATUS_OK;
}

void position_recover(const run_options *options, run_position *at)
{
    if (options->directory_count > 0) {
        return;
    }
    struct stat now;
    const struct stat *before = &at->foreign;
    at->resumes |= stat(options->checkpoint_out, &now) == 0 &&
                   (now.st_ino != before->st_ino || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                    now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
    if (at->resumes) {
        read_step(options->checkpoint_out, &at->step);
    }
}
