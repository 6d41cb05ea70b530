#include "cli/multidir.h"

#include "arguments/arguments.h"
#include "cli/directories.h"
#include "cli/relay.h"
#include "cli/supervised.h"
#include "model/awh_grid.h"
#include "parallel/walkers.h"
#include "sim/preparation.h"

#include <inttypes.h>
#include <string.h>

/* What walkers must have in common, to meet after the same steps. */
enum { PACE_FIRST_STEP, PACE_LAST_STEP, PACE_SAMPLES, PACE_UPDATES, PACE_OUTPUT, PACES };

/* The run that this rank belongs to. */
typedef struct {
    const char *directory;
    char *label; /* the same, fit to be printed */
    run_options options;
    rank_set ranks;
    walker_offer *offers;
    int offer_count;
    int64_t paces[PACES];
    walker_set walkers;
} member;

/* The arguments are parsed again, since the name of an input depends on which files exist. */
static void read_options(member *m, const run_options *whole, int argc, char **argv, arena *pool,
                         error *err)
{
    arguments_parse(argc, argv, m->directory, pool, &m->options, err);
    m->options.started = whole->started;
    m->options.ranks = m->ranks.count;
    m->options.total_threads /= whole->directory_count;
}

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

static void note_offers(member *m, const preparation *p, arena *pool)
{
    const awh_settings *awh = &p->sys.settings.awh;
    const bool may_share = awh->shares_between_simulations && !preparation_evaluates(p);
    for (int b = 0; b < awh->bias_count && may_share; b++) {
        if (awh->biases[b].share_group > 0) {
            ARENA_APPEND(pool, m->offers, m->offer_count) = (walker_offer){
                awh->biases[b].share_group, awh_signature(&p->sys.settings, &awh->biases[b])};
        }
    }
    const schedule steps = preparation_schedule(p);
    const int64_t paces[PACES] = {steps.first, steps.last, awh->sample_interval,
                                  awh->samples_per_update, awh->output_interval};
    memcpy(m->paces, paces, sizeof paces);
}

/* Collective over the run. Does all that it would before its first output. */
static void rehearse(member *m, arena *pool, error *err)
{
    preparation p;
    if (preparation_make(&p, &m->options, &m->ranks, err)) {
        note_offers(m, &p, pool);
    }
    if (err->code == STATUS_OK && m->ranks.rank == 0) {
        check_outputs(&p, err);
    }
    preparation_free(&p);
}

/* Collective over the job, all of whose ranks have arrived. Of equal outcomes, the first stands. */
static bool agree_on_worst(const member *m, const rank_set *job, error *err)
{
    int64_t worst = err->code;
    ranks_max(job, &worst, 1, NULL);
    if (err->code < worst) {
        *err = (error){0};
    }
    err->blames_peer = false;
    directories_name_in(err, m->directory);
    return ranks_agree(job, err);
}

static bool all_can_start(member *m, const rank_set *job, arena *pool, error *err)
{
    if (ranks_agree(&m->ranks, err)) {
        rehearse(m, pool, err);
    }
    ranks_meet_at_leisure(job, NULL, NULL); /* a larger input takes longer */
    return agree_on_worst(m, job, err);
}

/* Collective over the job. */
static bool walkers_keep_pace(const member *m, const rank_set *job, error *err)
{
    static const char *const names[PACES] = {"first step", "last step", "awh-nstsample",
                                             "awh-nsamples-update", "awh-nstout"};
    const bool shares = m->walkers.group_count > 0;
    for (int k = 0; k < PACES; k++) {
        int64_t ends[] = {shares ? m->paces[k] : INT64_MIN, shares ? -m->paces[k] : INT64_MIN};
        ranks_max(job, ends, LENGTH(ends), NULL);
        if (ends[0] != INT64_MIN && ends[0] != -ends[1]) {
            return error_set(err, STATUS_BAD_INPUT,
                             "runs that share AWH biases must have the same %s, but have %" PRId64
                             " and %" PRId64 "%s",
                             names[k], -ends[1], ends[0],
                             k == PACE_FIRST_STEP ? "; resume all from checkpoints of one step, "
                                                    "which may be their previous ones"
                                                  : "");
        }
    }
    return true;
}

static void run_all(member *m, const rank_set *job, stop_source stop, error *err)
{
    relay ring = relay_open(job, m->ranks.count, stop);
    m->options.walkers = m->walkers.group_count > 0 ? &m->walkers : NULL;
    /* The others may go on for days, so the news does not wait for them. */
    if (!simulation_run(&m->options, &m->ranks, relay_source(&ring), m->label, err) &&
        m->ranks.rank == 0) {
        fprintf(stderr, "%s: ended with status %d: %s\n", m->label, (int)err->code, err->text);
    }
    walkers_leave(&m->walkers);
    relay_close(&ring, err->code == STATUS_STOPPED);
    /* The outcome is that of the walker which ended first. */
    const error own = *err;
    if (ranks_sum(&m->ranks, m->walkers.is_deserted) > 0) {
        *err = (error){0};
    }
    if (agree_on_worst(m, job, err)) {
        *err = own;
        agree_on_worst(m, job, err);
    }
}

bool multidir_run(const run_options *whole, int argc, char **argv, const rank_set *job,
                  stop_source stop, error *err)
{
    arena pool = {0};
    member m = {.ranks = ranks_part(job, whole->directory_count)};
    const int run = job->rank / m.ranks.count;
    m.directory = whole->directories[run];
    m.label = arena_printf(&pool, "%s", m.directory);
    text_make_printable(m.label);
    supervised_speak_for(run);
    watchdog_be_patient(job->dog);
    read_options(&m, whole, argc, argv, &pool, err);
    hardware_share_node(job, &m.ranks, &m.options, &pool);
    if (all_can_start(&m, job, &pool, err)) {
        if (walkers_join(&m.walkers, job, &m.ranks, m.offers, m.offer_count, &pool, err) &&
            walkers_keep_pace(&m, job, err)) {
            run_all(&m, job, stop, err);
        } else {
            walkers_leave(&m.walkers);
        }
    }
    supervised_speak_for(WHOLE_JOB);

    ranks_free(&m.ranks);
    arena_free(&pool);
    return err->code == STATUS_OK;
}
