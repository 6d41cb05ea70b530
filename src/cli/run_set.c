#include "cli/run_set.h"

#include "arguments/arguments.h"
#include "base/path.h"
#include "cli/directories.h"
#include "cli/supervised.h"
#include "device/batch.h"
#include "process/outcome.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Each holds a whole input in memory. */
enum { MOST_VISITORS = 16 };

/* Only one is reported, and each may have waited seconds for a lock that another job holds. */
enum { MOST_FAILURES = 8 };

/* What a main thread usually has. Without a limit on its stack, others would get less. */
enum { THREAD_STACK_BYTES = 8 << 20 };

bool run_set_has_threads(const run_options *whole, long ranks)
{
    return whole->directory_count > (supervised_segment_ranks() > 0 ? 0 : ranks);
}

/* With its usual 8 hardware queues, the runs' streams wait for each other. But MPS has few for all
 * its clients together, and turns away a process for which it lacks them. */
void run_set_precede_cuda(void)
{
    arena pool = {0};
    const char *pipes = getenv("CUDA_MPS_PIPE_DIRECTORY");
    if (!path_exists(path_from(&pool, pipes ? pipes : "/tmp/nvidia-mps", "control"))) {
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
    }
    arena_free(&pool);
}

/* A complete run goes with the next one that is not, or else to the last rank. */
bool run_set_spread(run_set *set)
{
    int64_t to_run = 0;
    for (int i = 0; i < set->count; i++) {
        to_run += !set->facts[i].is_complete;
    }
    if (!set->has_threads || (to_run == 0 && set->own)) {
        return false;
    }
    const int ranks = set->job->count;
    bool any_moves = false;
    set->own = set->members;
    set->own_count = set->own_to_run = 0;
    for (int64_t i = 0, before = 0; i < set->count; before += !set->facts[i++].is_complete) {
        const int rank = before < to_run ? (int)(((before + 1) * ranks - 1) / to_run) : ranks - 1;
        any_moves |= set->first_ranks[i] != rank;
        set->first_ranks[i] = rank;
        set->own += rank < set->job->rank;
        set->own_count += rank == set->job->rank;
        set->own_to_run += rank == set->job->rank && !set->facts[i].is_complete;
    }
    return any_moves;
}

int run_set_first_rank(const run_set *set, int number)
{
    return set->first_ranks[number];
}

static void make_members(run_set *set)
{
    set->members = ARENA_NEW(&set->pool, member, set->count);
    set->facts = ARENA_NEW(&set->pool, run_facts, set->count);
    set->first_ranks = ARENA_NEW(&set->pool, int, set->count);
    for (int i = 0; i < set->count; i++) {
        member *m = &set->members[i];
        m->number = i;
        m->label = arena_printf(&set->pool, "%s", set->whole->directories[i]);
        text_make_printable(m->label);
        set->facts[i].is_complete = m->is_rehearsed = set->roster && set->roster[i].is_over;
        set->first_ranks[i] = i * set->ranks.count;
    }
}

bool run_set_open(run_set *set, const run_options *whole, int argc, char **argv,
                  const rank_set *job, error *err)
{
    const int count = whole->directory_count;
    const bool has_threads = run_set_has_threads(whole, job->count);
    *set = (run_set){whole,
                     argc,
                     argv,
                     job,
                     count,
                     has_threads,
                     has_threads ? ranks_alone() : ranks_part(job, count),
                     *whole,
                     .mpi_lock = PTHREAD_MUTEX_INITIALIZER};
    set->roster = whole->watcher ? supervised_fetch_roster(job, count, &set->pool) : NULL;
    make_members(set);
    if (has_threads) {
        run_set_spread(set);
        set->batches = ARENA_NEW(&set->pool, batch_set, 1);
        *set->batches = (batch_set)BATCH_SET_START;
        set->batches->most_alike = whole->testing.one_batch ? 1 : set->batches->most_alike;
    } else {
        set->own = &set->members[job->rank / set->ranks.count];
        set->own_count = set->own_to_run = 1;
    }
    hardware_share_node(job, &set->ranks, &set->rank_options, &set->pool);
    if (has_threads) {
        hardware_choose(&set->rank_options, &set->ranks, &set->hardware, err);
    }
    return ranks_agree(job, err);
}

void run_set_close(run_set *set)
{
    for (int i = 0; i < set->count; i++) {
        arena_free(&set->members[i].pool);
    }
    if (set->batches) {
        batch_set_end(set->batches);
    }
    ranks_free(&set->ranks);
    arena_free(&set->pool);
}

static bool has_not_begun(const run_options *options)
{
    return options->checkpoint_in && !path_exists(options->checkpoint_in) &&
           !path_exists(options_path(options, FILE_LOG));
}

/* The arguments are parsed again, since the name of an input depends on which files exist. */
bool run_set_options(const run_set *set, member *m, arena *pool, run_options *options)
{
    arguments_parse(set->argc, set->argv, set->whole->directories[m->number], pool, options,
                    &m->outcome);
    options->started = set->whole->started;
    options->max_seconds = set->whole->max_seconds;
    options->quiet = set->whole->quiet;
    if (set->roster && set->whole->checkpoint_in) {
        options->checkpoint_in = options->checkpoint_out;
    }
    options->ranks = set->ranks.count;
    options->total_threads /= set->count;
    options->node = set->rank_options.node;
    options->transport.gpu_sharers = set->rank_options.transport.gpu_sharers;
    options->hardware = set->has_threads ? &set->hardware : NULL;
    options->checkpoint_in = m->starts_afresh ? NULL
                             : m->checkpoint  ? m->checkpoint
                                              : options->checkpoint_in;
    /* An earlier job may have been stopped before this run's turn, and an earlier segment may have
     * been lost before its first checkpoint. */
    if (options->append == APPEND_ALWAYS &&
        (has_not_begun(options) || (set->roster && set->roster[m->number].has_last_step))) {
        options->append = APPEND_IF_POSSIBLE;
    }
    options->replica = m->in_step.set ? &m->in_step : NULL;
    options->batches = set->own_to_run > 1 ? set->batches : NULL;
    options->walkers = m->walkers;
    options->walker_count = m->walker_count;
    return ranks_agree(&set->ranks, &m->outcome);
}

static void *thread_main(void *argument)
{
    const set_thread *thread = argument;
    error exhaustion = {0};
    if (!memory_guard(thread->memory, thread->work, thread->context, &exhaustion)) {
        outcome_abandon(&exhaustion);
    }
    return NULL;
}

bool set_thread_start(set_thread *thread, void (*work)(void *context), void *context)
{
    *thread = (set_thread){work, context, .memory = memory_owner_now()};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    const bool has_started = pthread_create(&thread->id, &attributes, thread_main, thread) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

typedef struct {
    run_set *set;
    void (*visit)(run_set *set, member *m);
    atomic_int next, failures;
} tour;

/* From both ends. In their order, a second job would trail another's short runs and get each lock
 * as it is released. */
static void visit_in_turn(void *context)
{
    tour *t = context;
    for (int i = 0; t->failures < MOST_FAILURES && (i = t->next++) < t->set->own_count;) {
        member *m = &t->set->own[i % 2 == 0 ? i / 2 : t->set->own_count - 1 - i / 2];
        t->visit(t->set, m);
        t->failures += m->outcome.code != STATUS_OK;
    }
}

static void share_facts(run_set *set)
{
    enum { NUMBERS = sizeof(run_facts) / sizeof(int64_t) };
    int64_t *numbers = (int64_t *)set->facts;
    for (int i = 0; i < set->count * NUMBERS; i++) {
        if (run_set_first_rank(set, i / NUMBERS) != set->job->rank) {
            numbers[i] = INT64_MIN;
        }
    }
    ranks_max(set->job, numbers, set->count * NUMBERS, NULL);
}

bool run_set_visit(run_set *set, void (*visit)(run_set *set, member *m), error *err)
{
    tour t = {set, visit, 0, 0};
    set_thread helpers[MOST_VISITORS];
    const int visitors =
        int_min(int_min(set->own_count, set->hardware.place.node_cpus), MOST_VISITORS);
    int started = 0;
    while (started < visitors - 1 && set_thread_start(&helpers[started], visit_in_turn, &t)) {
        started++;
    }
    visit_in_turn(&t);
    for (int i = 0; i < started; i++) {
        pthread_join(helpers[i].id, NULL);
    }
    ranks_meet_at_leisure(set->job, NULL, NULL); /* a larger input takes longer */
    share_facts(set);
    return run_set_agree(set, err);
}

static int64_t severity_of(const member *m)
{
    bool is_deserted = m->in_step.is_deserted;
    for (int i = 0; i < m->walker_count; i++) {
        is_deserted |= m->walkers[i].is_deserted;
    }
    return is_deserted ? 2 * STATUS_STOPPED + 1 : 2 * m->outcome.code;
}

bool run_set_agree(const run_set *set, error *err)
{
    const member none = {0};
    const member *worst = &none;
    for (const member *m = set->own; m < set->own + set->own_count; m++) {
        worst = severity_of(m) > severity_of(worst) ? m : worst;
    }
    const int64_t own = set->ranks.rank == 0 ? severity_of(worst) : 0;
    int64_t highest = own;
    ranks_max(set->job, &highest, 1, NULL);
    *err = set->ranks.rank == 0 && own == highest ? worst->outcome : (error){0};
    err->blames_peer = false;
    directories_name_in(err, set->whole->directories[worst->number]);
    return ranks_agree(set->job, err);
}
