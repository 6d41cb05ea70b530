#include "cli/common_step.h"

#include "base/path.h"
#include "cli/rehearsal.h"
#include "formats/ledger.h"
#include "restart/recent.h"
#include "restart/resume.h"

#include <string.h>

/* Another name after -cpi is the user's own choice. */
static bool resumes_from_own(const run_options *options)
{
    return options->checkpoint_in &&
           (strcmp(options->checkpoint_in, options->checkpoint_out) == 0 ||
            paths_are_same(options->checkpoint_in, options->checkpoint_out));
}

/* The first rank reads the checkpoint for all, so only it needs the name. */
static kept_checkpoint find_before(run_set *set, member *m, int64_t step)
{
    arena pool = {0};
    run_options options;
    kept_checkpoint found = {0};
    if (run_set_options(set, m, &pool, &options) && set->ranks.rank == 0 &&
        (m->checkpoint || resumes_from_own(&options))) {
        found = recent_find(&options, step, &m->pool);
    }
    arena_free(&pool);
    return found;
}

static void try_newest(run_set *set, member *m)
{
    if (m->is_rehearsed) {
        return;
    }
    m->is_rehearsed = true;
    if (set->whole->number_checkpoints) {
        m->checkpoint = find_before(set, m, INT64_MAX).path;
    }
    rehearse(set, m);
}

/* -append lets single runs begin, but not the whole set. */
static bool check_append(const run_set *set, error *err)
{
    bool needs_one = false;
    bool has_one = false;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        needs_one |= run->is_dynamics && set->whole->append == APPEND_ALWAYS;
        has_one |= run->resumes || run->is_complete;
    }
    return !needs_one || has_one || !set->whole->checkpoint_in ||
           error_set(err, STATUS_BAD_INPUT,
                     "-append needs the checkpoint %s, which is missing in all directories; leave "
                     "out -append to start afresh",
                     set->whole->checkpoint_in);
}

bool common_step_try_newest(run_set *set, error *err)
{
    return run_set_visit(set, try_newest, err) &&
           (!run_set_spread(set) || run_set_visit(set, try_newest, err)) && check_append(set, err);
}

/* The coupled runs if there are any. Otherwise those that may have kept in step until a kill,
 * which those of an elastic set do not. */
static bool takes_part(const run_set *set, const run_facts *run)
{
    return set->has_coupled
               ? run->is_coupled
               : !set->roster && run->is_dynamics && !run->is_complete && run->ending != LOG_FAILED;
}

/* Runs in step end in good order only once all have the last checkpoint. So one that did so and is
 * ahead has not been in step, and keeps what it has. */
static bool may_go_back(const run_facts *run)
{
    return run->resumes && run->ending != LOG_FINISHED;
}

/* Under the name that a run gives it which starts afresh. */
static bool has_young_log(run_set *set, member *m)
{
    arena pool = {0};
    run_options options;
    bool is_young = false;
    if (run_set_options(set, m, &pool, &options) && set->ranks.rank == 0) {
        resume_name_outputs(&(resumption){.part = 1}, &options, &pool);
        is_young = recent_log_is_young(options_path(&options, FILE_LOG));
    }
    arena_free(&pool);
    return is_young;
}

static void find_previous(run_set *set, member *m)
{
    run_facts *run = &set->facts[m->number];
    if (takes_part(set, run) && may_go_back(run)) {
        const kept_checkpoint previous = find_before(set, m, run->first_step);
        run->has_previous = previous.path != NULL;
        run->previous_step = previous.step;
    }
    run->has_young_log = run->is_coupled && has_young_log(set, m);
}

static bool all_have(const run_set *set, int64_t step)
{
    bool have = true;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        have &= !takes_part(set, run) || (run->resumes && run->first_step == step) ||
                (run->has_previous && run->previous_step == step);
    }
    return have;
}

/* Independent runs look the same when one has been added to the set, and need not start afresh.
 * The logs tell such a kill from a run that was added, or that has lost a later checkpoint. */
static bool first_was_cut_short(const run_set *set)
{
    bool some_lack_it = false;
    bool all_fit = set->has_coupled && resumes_from_own(set->whole);
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        if (takes_part(set, run)) {
            some_lack_it |= !run->resumes;
            all_fit &= run->has_young_log != 0;
            all_fit &= !run->resumes || (may_go_back(run) && run->part == 2 && !run->has_previous);
        }
    }
    return some_lack_it && all_fit;
}

static void go_back_one(run_set *set, member *m)
{
    const run_facts *run = &set->facts[m->number];
    if (takes_part(set, run) && run->first_step > set->common_step) {
        m->checkpoint = find_before(set, m, run->first_step).path;
        rehearse(set, m);
    }
}

static void start_afresh(run_set *set, member *m)
{
    if (set->facts[m->number].is_coupled && set->facts[m->number].resumes) {
        m->starts_afresh = true;
        rehearse(set, m);
    }
}

bool common_step_choose(run_set *set, error *err)
{
    const run_facts *one = NULL;
    bool differ = false;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        if (takes_part(set, run)) {
            differ |= one && run->first_step != one->first_step;
            one = run;
        }
    }
    if (!differ || !run_set_visit(set, find_previous, err)) {
        return err->code == STATUS_OK;
    }
    set->common_step = all_have(set, one->first_step) ? one->first_step : one->previous_step;
    return all_have(set, set->common_step) ? run_set_visit(set, go_back_one, err)
           : first_was_cut_short(set)      ? run_set_visit(set, start_afresh, err)
                                           : true;
}

static void settle(run_set *set, member *m)
{
    const run_facts *run = &set->facts[m->number];
    arena pool = {0};
    run_options options;
    if (run_set_options(set, m, &pool, &options) && set->ranks.rank == 0 && run->is_dynamics) {
        const bool chose_numbered =
            run->resumes && options.number_checkpoints && options.append != APPEND_NEVER;
        /* Nothing may take their place, so they are kept even where backups are switched off. */
        options.most_backups = set->takes_turns ? INT32_MAX : options.most_backups;
        if (!options.checkpoint_in || m->checkpoint || chose_numbered) {
            recent_go_back(&options, (kept_checkpoint){options.checkpoint_in, run->first_step},
                           &m->outcome);
        }
        /* A run with a watcher leaves a ledger of its name alone. */
        if (set->roster && !run->resumes) {
            ledger_put_aside(options_path(&options, FILE_LOG), options.most_backups, &m->outcome);
        }
        /* A previous one has become the current one. */
        if (run->resumes && !path_exists(options.checkpoint_in)) {
            m->checkpoint = arena_printf(&m->pool, "%s", options.checkpoint_out);
        }
    }
    if (m->starts_afresh && set->ranks.rank == 0 && m->outcome.code == STATUS_OK) {
        fprintf(stderr, "%s: leaves its first checkpoint, which not all of the coupled runs have\n",
                m->label);
    }
    m->starts_afresh = false;
    arena_free(&pool);
}

bool common_step_settle(run_set *set, error *err)
{
    return run_set_visit(set, settle, err);
}
