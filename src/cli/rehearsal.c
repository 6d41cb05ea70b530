#include "cli/rehearsal.h"

#include "base/path.h"
#include "model/awh_grid.h"
#include "restart/recent.h"
#include "sim/preparation.h"

#include <sys/stat.h>

/* Those that every run writes. Whether old ones can be appended to shows only as they are opened.
 */
static void check_outputs(const preparation *p, error *err)
{
    const run_options *options = &p->options;
    const char *const names[] = {p->from.appends ? NULL : options_path(options, FILE_LOG),
                                 p->from.appends ? NULL : options_path(options, FILE_EDR),
                                 options->write_gro ? options->gro : NULL, options->json};
    for (int i = 0; i < LENGTH(names) && err->code == STATUS_OK; i++) {
        if (names[i]) {
            file_can_be_created(names[i], options->most_backups, err);
        }
    }
}

static void note_offers(member *m, const preparation *p)
{
    const awh_settings *awh = &p->sys.settings.awh;
    const bool may_share = awh->shares_between_simulations && !preparation_evaluates(p);
    m->offer_count = 0;
    for (int b = 0; b < awh->bias_count && may_share; b++) {
        if (awh->biases[b].share_group > 0) {
            ARENA_APPEND(&m->pool, m->offers, m->offer_count) = (walker_offer){
                awh->biases[b].share_group, awh_signature(&p->sys.settings, &awh->biases[b])};
        }
    }
}

/* A run that does not append would write them under new names. */
static bool has_final_files(const preparation *p)
{
    const run_options *options = &p->options;
    return !p->from.appends || ((!options->write_gro || path_exists(options->gro)) &&
                                (!options->json || path_exists(options->json)));
}

/* In an elastic set -nsteps counts once, from where the run was when the set began. */
static int64_t last_step_of(const preparation *p, const roster_entry *entry)
{
    const run_settings *s = &p->sys.settings;
    if (!entry || preparation_evaluates(p)) {
        return preparation_schedule(p).last;
    }
    return entry->has_last_step
               ? entry->last_step
               : preparation_last_step(&p->options, s,
                                       entry->continues ? p->state.step : s->first_step);
}

/* A run that does not append has a new name for its log. */
static int64_t find_last_turn(const preparation *p)
{
    struct stat file;
    return stat(options_path(&p->options, FILE_LOG), &file) == 0 ||
                   (p->from.path && stat(p->from.path, &file) == 0)
               ? (int64_t)file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec
               : 0;
}

static void note_facts(const preparation *p, const roster_entry *entry, run_facts *facts)
{
    const awh_settings *awh = &p->sys.settings.awh;
    const int64_t first = preparation_schedule(p).first;
    const int64_t last = last_step_of(p, entry);
    const bool is_last_fixed =
        p->options.steps == STEPS_FROM_INPUT || (entry && entry->has_last_step);
    const log_ending ending =
        p->from.path ? recent_log_ending(&p->options, &p->from.cpt) : LOG_BREAKS_OFF;
    *facts = (run_facts){
        .atoms = p->sys.top.atom_count,
        .is_dynamics = !preparation_evaluates(p),
        .input_step = p->sys.settings.first_step,
        .first_step = first,
        .last_step = last,
        .resumes = p->from.path != NULL,
        .part = p->from.part,
        .ending = ending,
        .is_complete =
            ending == LOG_FINISHED && first == last && is_last_fixed && has_final_files(p),
        .is_coupled = facts->is_coupled,
        .awh_sample_interval = awh->sample_interval,
        .awh_samples_per_update = awh->samples_per_update,
        .awh_output_interval = awh->output_interval,
        .profile = p->profile,
    };
}

void rehearse(run_set *set, member *m)
{
    arena pool = {0};
    run_options options;
    preparation p = {0};
    run_facts *facts = &set->facts[m->number];
    if (run_set_options(set, m, &pool, &options) &&
        preparation_make(&p, &options, &set->ranks, &m->outcome)) {
        note_offers(m, &p);
        note_facts(&p, set->roster ? &set->roster[m->number] : NULL, facts);
        facts->last_turn = set->whole->checkpoint_in && !set->roster ? find_last_turn(&p) : 0;
        if (set->ranks.rank == 0 && !facts->is_complete) {
            check_outputs(&p, &m->outcome);
        }
    }
    ranks_agree(&set->ranks, &m->outcome);
    preparation_free(&p);
    arena_free(&pool);
}
