#include "cli/run_set.h"

#include "arguments/arguments.h"
#include "base/path.h"
#include "cli/directories.h"
#include "device/batch.h"
#include "process/outcome.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Each holds a whole input in memory. */
enum { MOST_VISITORS = 16 };

/* What a main thread usually has. Without a limit on its stack, others would get less. */
enum { THREAD_STACK_BYTES = 8 << 20 };

/* With threads, each rank has the directories from this one up to the next rank's. */
static int first_directory(const run_set *set, int rank)
{
    return (int)((int64_t)set->count * rank / set->job->count);
}

int run_set_first_rank(const run_set *set, int number)
{
    return set->has_threads ? (int)(((int64_t)(number + 1) * set->job->count - 1) / set->count)
                            : number * set->ranks.count;
}

/* Before CUDA starts. With its usual 8 hardware queues, the runs' streams wait for each other. But
 * MPS has few for all its clients together, and turns away a process for which it lacks them. */
static void prepare_to_share_gpus(run_set *set)
{
    const char *pipes = getenv("CUDA_MPS_PIPE_DIRECTORY");
    if (!path_exists(path_from(&set->pool, pipes ? pipes : "/tmp/nvidia-mps", "control"))) {
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
    }
    set->batches = ARENA_NEW(&set->pool, batch_set, 1);
    *set->batches = (batch_set)BATCH_SET_START;
    if (set->whole->testing.one_batch) {
        set->batches->most_alike = 1;
    }
}

bool run_set_open(run_set *set, const run_options *whole, int argc, char **argv,
                  const rank_set *job, error *err)
{
    const int count = whole->directory_count;
    const bool has_threads = job->count < count;
    *set = (run_set){whole,
                     argc,
                     argv,
                     job,
                     count,
                     has_threads,
                     has_threads ? ranks_alone() : ranks_part(job, count),
                     *whole,
                     .mpi_lock = PTHREAD_MUTEX_INITIALIZER};
    const int first = first_directory(set, job->rank);
    set->own_count = has_threads ? first_directory(set, job->rank + 1) - first : 1;
    set->own = ARENA_NEW(&set->pool, member, set->own_count);
    set->facts = ARENA_NEW(&set->pool, run_facts, count);
    for (int i = 0; i < set->own_count; i++) {
        member *m = &set->own[i];
        m->number = first + i;
        m->label = arena_printf(&m->pool, "%s", whole->directories[m->number]);
        text_make_printable(m->label);
    }
    if (set->own_count > 1) {
        prepare_to_share_gpus(set);
    }
    hardware_share_node(job, &set->ranks, &set->rank_options, &set->pool);
    if (has_threads) {
        hardware_choose(&set->rank_options, &set->ranks, &set->hardware, err);
    }
    return ranks_agree(job, err);
}

void run_set_close(run_set *set)
{
    for (int i = 0; i < set->own_count; i++) {
        arena_free(&set->own[i].pool);
    }
    if (set->batches) {
        batch_set_end(set->batches);
    }
    ranks_free(&set->ranks);
    arena_free(&set->pool);
}

/* The arguments are parsed again, since the name of an input depends on which files exist. */
bool run_set_options(const run_set *set, member *m, arena *pool, run_options *options)
{
    arguments_parse(set->argc, set->argv, set->whole->directories[m->number], pool, options,
                    &m->outcome);
    options->started = set->whole->started;
    options->ranks = set->ranks.count;
    options->total_threads /= set->count;
    options->node = set->rank_options.node;
    options->transport.gpu_sharers = set->rank_options.transport.gpu_sharers;
    options->hardware = set->has_threads ? &set->hardware : NULL;
    options->checkpoint_in = m->starts_afresh ? NULL
                             : m->checkpoint  ? m->checkpoint
                                              : options->checkpoint_in;
    options->replica = m->in_step.set ? &m->in_step : NULL;
    options->batches = set->batches;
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
    atomic_int next;
} tour;

static void visit_in_turn(void *context)
{
    tour *t = context;
    for (int i = 0; (i = t->next++) < t->set->own_count;) {
        t->visit(t->set, &t->set->own[i]);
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
    tour t = {set, visit, 0};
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
    const member *worst = set->own;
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
