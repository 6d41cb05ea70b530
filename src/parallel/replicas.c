/* A meeting has two levels. The last thread of a process to arrive speaks for the others, which
 * sleep: it combines their data, meets the other processes, and hands the result out. */
#include "parallel/replicas.h"

#include "base/clock.h"
#include "parallel/permutation.h"

#include <sched.h>
#include <string.h>

typedef enum { MET, DESERTED, OUT_OF_STEP, NOT_PASSED } meeting_outcome;

/* What a replica brings to a meeting. */
typedef struct {
    const void *own; /* NULL for a sum, which is made in place */
    void *result;    /* NULL unless it is at the meeting */
    size_t size;     /* bytes, from one replica */
    bool has_left;
    const replica_pass *pass; /* NULL for a sum or a gather */
} contribution;

/* What the processes tell each other first, each as a maximum. */
typedef struct {
    int64_t has_left, size, minus_size;
} greeting;

struct replica_set {
    int count;
    const int *first_ranks;
    bool are_coupled;
    int first_here, count_here; /* the replicas whose first rank this is */

    pthread_mutex_t *mpi_lock;
    MPI_Comm comm; /* of the first ranks; null on the others, and if there is only one */
    int processes;
    int *starts;                    /* the first replica of each process, and the count */
    int *byte_counts, *byte_starts; /* for a gather */
    permutation *passes;            /* NULL if `comm` is null */
    error pass_failure;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    contribution *here;
    int present, arrived;
    int64_t meetings;
    meeting_outcome outcome; /* of the last. After any but MET there are no more. */
    greeting words;
    MPI_Request request;
};

/* What a thread does while it waits for other processes. */
typedef struct {
    void (*meanwhile)(void *context);
    void *context;
} pastime;

/* Most waits are short. In a long one the thread leaves its core to the others. */
static void pause_since(double start)
{
    if (clock_seconds() < start + 0.02) {
        sched_yield();
    } else {
        clock_sleep_ms(1);
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request
static void await_request(replica_set *set, pastime idle)
{
    for (const double start = clock_seconds();; pause_since(start)) {
        int is_done = 0;
        pthread_mutex_lock(set->mpi_lock);
        MPI_Test(&set->request, &is_done, MPI_STATUS_IGNORE);
        pthread_mutex_unlock(set->mpi_lock);
        if (is_done) {
            return;
        }
        idle.meanwhile(idle.context);
    }
}

static void begin_greeting(replica_set *set)
{
    pthread_mutex_lock(set->mpi_lock);
    MPI_Iallreduce(MPI_IN_PLACE, &set->words, sizeof set->words / sizeof(int64_t), MPI_INT64_T,
                   MPI_MAX, set->comm, &set->request);
    pthread_mutex_unlock(set->mpi_lock);
}

/* An all-reduce need not give every rank the same bits. */
static void sum_over_processes(replica_set *set, double *values, int count, pastime idle)
{
    const bool is_first = set->first_here == 0;
    pthread_mutex_lock(set->mpi_lock);
    MPI_Ireduce(is_first ? MPI_IN_PLACE : values, is_first ? values : NULL, count, MPI_DOUBLE,
                MPI_SUM, 0, set->comm, &set->request);
    pthread_mutex_unlock(set->mpi_lock);
    await_request(set, idle);
    pthread_mutex_lock(set->mpi_lock);
    MPI_Ibcast(values, count, MPI_DOUBLE, 0, set->comm, &set->request);
    pthread_mutex_unlock(set->mpi_lock);
    await_request(set, idle);
}

static void gather_over_processes(replica_set *set, void *all, size_t size, pastime idle)
{
    for (int p = 0; p < set->processes; p++) {
        set->byte_starts[p] = set->starts[p] * (int)size;
        set->byte_counts[p] = (set->starts[p + 1] - set->starts[p]) * (int)size;
    }
    pthread_mutex_lock(set->mpi_lock);
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, set->byte_counts, set->byte_starts, MPI_BYTE,
                    set->comm, &set->request);
    pthread_mutex_unlock(set->mpi_lock);
    await_request(set, idle);
}

static greeting own_greeting(const replica_set *set)
{
    greeting words = {set->present < set->count_here, INT64_MIN, INT64_MIN};
    for (const contribution *c = set->here; c < set->here + set->count_here; c++) {
        const int64_t size = (int64_t)c->size;
        words.size = c->result && size > words.size ? size : words.size;
        words.minus_size = c->result && -size > words.minus_size ? -size : words.minus_size;
    }
    return words;
}

static meeting_outcome outcome_of(const replica_set *set)
{
    const greeting *words = &set->words;
    return words->size < 0 || (words->has_left && set->are_coupled) ? DESERTED
           : words->size != -words->minus_size                      ? OUT_OF_STEP
                                                                    : MET;
}

static size_t result_size(const replica_set *set, const contribution *c)
{
    return c->own && !c->pass ? c->size * (size_t)set->count : c->size;
}

/* Into the result of the first that is here, in the order of the replicas. */
static void combine(replica_set *set, const contribution *first, pastime idle)
{
    const contribution *end = set->here + set->count_here;
    const int doubles = (int)(first->size / sizeof(double));
    for (const contribution *c = first; c < end; c++) {
        if (first->own) {
            const size_t index = (size_t)(set->first_here + (c - set->here));
            memcpy((char *)first->result + index * c->size, c->own, c->size);
        }
        for (int i = 0; !first->own && c > first && c->result && i < doubles; i++) {
            ((double *)first->result)[i] += ((const double *)c->result)[i];
        }
    }
    if (set->comm != MPI_COMM_NULL && first->own) {
        gather_over_processes(set, first->result, first->size, idle);
    } else if (set->comm != MPI_COMM_NULL) {
        sum_over_processes(set, first->result, doubles, idle);
    }
    for (const contribution *c = first + 1; c < end; c++) {
        if (c->result) {
            memcpy(c->result, first->result, result_size(set, first));
        }
    }
}

static bool pass_over_processes(replica_set *set, const replica_pass *pass)
{
    error *err = &set->pass_failure;
    pthread_mutex_lock(set->mpi_lock);
    permutation_open(set->passes, pass->size, pass->moves_far, err);
    for (int i = 0; i < set->count_here && err->code == STATUS_OK; i++) {
        memcpy(permutation_outgoing(set->passes, set->first_here + i), set->here[i].own,
               pass->size);
    }
    const bool ok = err->code == STATUS_OK && permutation_run(set->passes, pass->sources, err);
    pthread_mutex_unlock(set->mpi_lock);
    return ok;
}

static meeting_outcome pass_on(replica_set *set, const replica_pass *pass)
{
    if (set->comm != MPI_COMM_NULL && !pass_over_processes(set, pass)) {
        return NOT_PASSED;
    }
    for (int i = 0, index = set->first_here; i < set->count_here; i++, index++) {
        const int from = pass->sources[index];
        if (from >= 0 && set->here[i].result) {
            memcpy(set->here[i].result,
                   set->passes ? permutation_incoming(set->passes, index) : set->here[from].own,
                   pass->size);
        }
    }
    return MET;
}

/* With the lock, once all that are present in this process have arrived. */
static void hold_meeting(replica_set *set, pastime idle)
{
    set->words = own_greeting(set);
    if (set->comm != MPI_COMM_NULL) {
        begin_greeting(set);
        await_request(set, idle);
    }
    set->outcome = outcome_of(set);
    const contribution *first = set->here;
    while (!first->result) {
        first++;
    }
    if (set->outcome == MET && first->pass) {
        set->outcome = pass_on(set, first->pass);
    } else if (set->outcome == MET) {
        combine(set, first, idle);
    }
    for (int i = 0; i < set->count_here; i++) {
        set->here[i].result = NULL;
    }
    set->arrived = 0;
    set->meetings++;
    pthread_cond_broadcast(&set->changed);
}

static meeting_outcome attend(replica_set *set, int index, contribution own, pastime idle)
{
    pthread_mutex_lock(&set->lock);
    if (set->outcome == MET) {
        set->here[index - set->first_here] = own;
        set->arrived++;
        for (const int64_t before = set->meetings; set->meetings == before;) {
            if (set->arrived == set->present) {
                hold_meeting(set, idle);
            } else {
                pthread_cond_wait(&set->changed, &set->lock);
            }
        }
    }
    const meeting_outcome outcome = set->outcome;
    pthread_mutex_unlock(&set->lock);
    return outcome;
}

/* A run's ranks keep in touch as they wait, so they still notice if one of them stalls. */
static void report_waiting(void *domains)
{
    ranks_sum(domains, 1);
}

static bool meet(replica *r, const rank_set *domains, backend *device, contribution own, error *err)
{
    meeting_outcome outcome = MET;
    device->stand_aside(device, true);
    if (domains->rank == 0) {
        outcome = attend(r->set, r->index, own, (pastime){report_waiting, (void *)domains});
    }
    for (const double start = clock_seconds(); ranks_sum(domains, 0) > 0;) {
        pause_since(start);
    }
    device->stand_aside(device, false);
    ranks_broadcast(domains, &outcome, sizeof outcome);
    if (outcome == NOT_PASSED) {
        error_adopt(err, &r->set->pass_failure);
        return ranks_agree(domains, err);
    }
    if (outcome != MET) {
        r->is_deserted = outcome == DESERTED;
        return error_set(err, STATUS_FAILED, "%s",
                         r->is_deserted ? "another run that this one is coupled to has ended"
                                        : "the runs have fallen out of step, which is a bug");
    }
    ranks_broadcast(domains, own.result, result_size(r->set, &own));
    return true;
}

bool replicas_gather(replica *r, const rank_set *domains, backend *device, const void *own,
                     size_t size, void *all, error *err)
{
    return meet(r, domains, device, (contribution){own, all, size, false, NULL}, err);
}

bool replicas_sum(replica *r, const rank_set *domains, backend *device, double *values, int count,
                  error *err)
{
    const size_t size = (size_t)count * sizeof *values;
    return meet(r, domains, device, (contribution){NULL, values, size, false, NULL}, err);
}

bool replicas_pass(replica *r, const rank_set *domains, backend *device, const replica_pass *pass,
                   error *err)
{
    return meet(r, domains, device,
                (contribution){pass->own, pass->wanted, pass->size, false, pass}, err);
}

int replicas_rank_of(const replica *r, int index)
{
    return r->set->first_ranks[index];
}

replica_set *replicas_open(const rank_set *job, pthread_mutex_t *mpi_lock, const int *first_ranks,
                           int count, bool are_coupled, arena *pool)
{
    replica_set *set = ARENA_NEW(pool, replica_set, 1);
    *set = (replica_set){count,
                         arena_extend(pool, first_ranks, (size_t)count, 0, sizeof *first_ranks),
                         are_coupled,
                         .mpi_lock = mpi_lock,
                         .comm = MPI_COMM_NULL,
                         .starts = ARENA_NEW(pool, int, count + 1),
                         .byte_counts = ARENA_NEW(pool, int, count),
                         .byte_starts = ARENA_NEW(pool, int, count),
                         .request = MPI_REQUEST_NULL};
    for (int i = 0; i < count; i++) {
        if (i == 0 || first_ranks[i] != first_ranks[i - 1]) {
            set->starts[set->processes++] = i;
        }
        set->first_here += first_ranks[i] < job->rank;
        set->count_here += first_ranks[i] == job->rank;
    }
    set->starts[set->processes] = count;
    set->present = set->count_here;
    set->here = ARENA_NEW(pool, contribution, set->count_here);
    pthread_mutex_init(&set->lock, NULL);
    pthread_cond_init(&set->changed, NULL);
    if (set->processes > 1) {
        set->comm = ranks_those(job, set->count_here > 0).comm;
    }
    if (set->comm != MPI_COMM_NULL) {
        set->passes = permutation_create(set->comm, set->starts, pool);
    }
    return set;
}

/* The last of a process to leave tells the other processes, which may wait in any of its sets. */
void replicas_leave(replica *r)
{
    replica_set *set = r->set;
    if (!set || set->count_here == 0) {
        return;
    }
    pthread_mutex_lock(&set->lock);
    contribution *own = &set->here[r->index - set->first_here];
    if (!own->has_left) {
        own->has_left = true;
        set->present--;
        if (set->present == 0 && set->outcome == MET && set->comm != MPI_COMM_NULL) {
            set->words = own_greeting(set);
            begin_greeting(set);
        }
        pthread_cond_broadcast(&set->changed);
    }
    pthread_mutex_unlock(&set->lock);
}

void replicas_close(replica_set *set, void (*meanwhile)(void *), void *context)
{
    const pastime idle = {meanwhile, context};
    while (set->comm != MPI_COMM_NULL && set->outcome == MET) {
        await_request(set, idle);
        set->outcome = outcome_of(set);
        if (set->outcome == MET) {
            double *zeros = memory_alloc((size_t)set->words.size, 1);
            sum_over_processes(set, zeros, (int)((size_t)set->words.size / sizeof *zeros), idle);
            memory_free(zeros);
            set->words = own_greeting(set);
            begin_greeting(set);
        }
    }
    if (set->comm != MPI_COMM_NULL) {
        permutation_close(set->passes);
        MPI_Comm_free(&set->comm);
    }
    pthread_mutex_destroy(&set->lock);
    pthread_cond_destroy(&set->changed);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
