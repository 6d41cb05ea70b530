#include "cli/multidir.h"

#include "arguments/arguments.h"
#include "cli/directories.h"
#include "cli/relay.h"
#include "cli/supervised.h"
#include "sim/preparation.h"

/* The run that this rank belongs to. */
typedef struct {
    const char *directory;
    char *label; /* the same, fit to be printed */
    run_options options;
    rank_set ranks;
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

/* Collective over the run. Does all that it would before its first output. */
static void rehearse(const member *m, error *err)
{
    preparation p;
    if (preparation_make(&p, &m->options, &m->ranks, err) && m->ranks.rank == 0) {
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

static bool all_can_start(const member *m, const rank_set *job, error *err)
{
    if (ranks_agree(&m->ranks, err)) {
        rehearse(m, err);
    }
    ranks_meet_at_leisure(job, NULL, NULL); /* a larger input takes longer */
    return agree_on_worst(m, job, err);
}

static void run_all(const member *m, const rank_set *job, stop_source stop, error *err)
{
    relay ring = relay_open(job, m->ranks.count, stop);
    /* The others may go on for days, so the news does not wait for them. */
    if (!simulation_run(&m->options, &m->ranks, relay_source(&ring), m->label, err) &&
        m->ranks.rank == 0) {
        fprintf(stderr, "%s: ended with status %d: %s\n", m->label, (int)err->code, err->text);
    }
    relay_close(&ring, err->code == STATUS_STOPPED);
    agree_on_worst(m, job, err);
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
    if (all_can_start(&m, job, err)) {
        run_all(&m, job, stop, err);
    }
    supervised_speak_for(WHOLE_JOB);

    ranks_free(&m.ranks);
    arena_free(&pool);
    return err->code == STATUS_OK;
}
