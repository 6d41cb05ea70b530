#include "cli/multidir.h"

#include "arguments/arguments.h"
#include "cli/directories.h"
#include "cli/relay.h"
#include "cli/supervised.h"
#include "model/awh_grid.h"
#include "parallel/replicas.h"
#include "sim/preparation.h"

#include <inttypes.h>
#include <string.h>

/* What walkers must have in common, to meet after the same steps. */
enum { PACE_FIRST_STEP, PACE_LAST_STEP, PACE_SAMPLES, PACE_UPDATES, PACE_OUTPUT, PACES };

/* A bias that a run is willing to share. */
typedef struct {
    int group;         /* positive */
    int64_t signature; /* not negative, and the same in all runs of the group */
} walker_offer;

/* The run that this rank belongs to. */
typedef struct {
    const char *directory;
    char *label; /* the same, fit to be printed */
    run_options options;
    rank_set ranks;
    walker_offer *offers;
    int offer_count;
    int64_t paces[PACES];
    replica in_step; /* without a set if the run is independent */
    pthread_mutex_t mpi_lock;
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

/* Collective over the job. A set needs two members. */
static replica join(member *m, const rank_set *job, bool is_member, arena *pool)
{
    int64_t *marks = ARENA_NEW(pool, int64_t, job->count);
    int *first_ranks = ARENA_NEW(pool, int, job->count);
    marks[job->rank] = is_member && m->ranks.rank == 0;
    ranks_max(job, marks, job->count, NULL);
    replica own = {0};
    for (int rank = 0; rank < job->count; rank++) {
        own.index += marks[rank] && rank < job->rank - m->ranks.rank;
        first_ranks[own.count] = rank;
        own.count += (int)marks[rank];
    }
    replica_set *set =
        own.count > 1 ? replicas_open(job, &m->mpi_lock, first_ranks, own.count, true, pool) : NULL;
    own.set = is_member ? set : NULL;
    return own;
}

/* Collective over the job. */
static bool join_walkers(member *m, const rank_set *job, arena *pool, error *err)
{
    for (int group = 0;;) {
        int64_t minus_next = INT64_MIN;
        const walker_offer *own = NULL;
        for (const walker_offer *o = m->offers; o < m->offers + m->offer_count; o++) {
            own = o->group > group && -o->group > minus_next ? o : own;
            minus_next = own ? -own->group : minus_next;
        }
        ranks_max(job, &minus_next, 1, NULL);
        if (minus_next == INT64_MIN) {
            return true;
        }
        group = (int)-minus_next;
        own = own && own->group == group ? own : NULL;
        int64_t ends[] = {own ? own->signature : INT64_MIN, own ? -own->signature : INT64_MIN};
        ranks_max(job, ends, LENGTH(ends), NULL);
        if (ends[0] != -ends[1]) {
            return error_set(err, STATUS_BAD_INPUT,
                             "the AWH biases with share-group %d must have the same settings, "
                             "temperature and time step in all directories",
                             group);
        }
        replica walker = join(m, job, own != NULL, pool);
        walker.share_group = group;
        if (walker.set) {
            ARENA_APPEND(pool, m->options.walkers, m->options.walker_count) = walker;
        }
    }
}

static void do_nothing(void *context)
{
    (void)context;
}

/* Returns whether the run was deserted. */
static bool leave_sets(member *m)
{
    bool is_deserted = false;
    for (int closes = 0; closes < 2; closes++) {
        for (int i = 0; i <= m->options.walker_count; i++) {
            replica *r = i < m->options.walker_count ? &m->options.walkers[i] : &m->in_step;
            is_deserted |= r->is_deserted;
            if (!closes) {
                replicas_leave(r);
            } else if (r->set) {
                replicas_close(r->set, do_nothing, NULL);
            }
        }
    }
    return is_deserted;
}

/* Collective over the job. */
static bool walkers_keep_pace(const member *m, const rank_set *job, error *err)
{
    static const char *const names[PACES] = {"first step", "last step", "awh-nstsample",
                                             "awh-nsamples-update", "awh-nstout"};
    const bool shares = m->options.walker_count > 0;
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

static void run_all(member *m, const rank_set *job, stop_source stop, arena *pool, error *err)
{
    relay ring = relay_open(job, m->ranks.count, stop);
    m->in_step =
        join(m, job, m->options.walker_count > 0 || m->options.exchange_interval > 0, pool);
    m->options.replica = m->in_step.set ? &m->in_step : NULL;
    /* The others may go on for days, so the news does not wait for them. */
    if (!simulation_run(&m->options, &m->ranks, relay_source(&ring), m->label, err) &&
        m->ranks.rank == 0) {
        fprintf(stderr, "%s: ended with status %d: %s\n", m->label, (int)err->code, err->text);
    }
    const bool is_deserted = leave_sets(m);
    relay_close(&ring, err->code == STATUS_STOPPED);
    /* The outcome is that of the walker which ended first. */
    const error own = *err;
    if (ranks_sum(&m->ranks, is_deserted) > 0) {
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
    member m = {.ranks = ranks_part(job, whole->directory_count),
                .mpi_lock = PTHREAD_MUTEX_INITIALIZER};
    const int run = job->rank / m.ranks.count;
    m.directory = whole->directories[run];
    m.label = arena_printf(&pool, "%s", m.directory);
    text_make_printable(m.label);
    supervised_speak_for(run);
    watchdog_be_patient(job->dog);
    read_options(&m, whole, argc, argv, &pool, err);
    hardware_share_node(job, &m.ranks, &m.options, &pool);
    if (all_can_start(&m, job, &pool, err)) {
        if (join_walkers(&m, job, &pool, err) && walkers_keep_pace(&m, job, err)) {
            run_all(&m, job, stop, &pool, err);
        } else {
            leave_sets(&m);
        }
    }
    supervised_speak_for(WHOLE_JOB);

    ranks_free(&m.ranks);
    arena_free(&pool);
    return err->code == STATUS_OK;
}
