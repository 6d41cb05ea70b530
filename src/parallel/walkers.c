#include "parallel/walkers.h"

#include "base/clock.h"

#include <sched.h>

/* What the first ranks tell each other. */
typedef struct {
    walker_news news;
    int64_t has_left;
} greeting;

enum { GREETING_SIZE = sizeof(greeting) / sizeof(int64_t) };

/* Most waits are short. In a long one the rank leaves its core to the others. */
static void await(MPI_Request *request)
{
    const double patience = clock_seconds() + 0.02;
    int is_done = 0;
    for (MPI_Test(request, &is_done, MPI_STATUS_IGNORE); !is_done;
         MPI_Test(request, &is_done, MPI_STATUS_IGNORE)) {
        if (clock_seconds() < patience) {
            sched_yield();
        } else {
            clock_sleep_ms(1);
        }
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request
static void greet(MPI_Comm comm, greeting *words)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, words, GREETING_SIZE, MPI_INT64_T, MPI_MAX, comm, &request);
    await(&request);
}

static void spread(MPI_Comm comm, void *values, int count, MPI_Datatype type)
{
    MPI_Request request;
    MPI_Ibcast(values, count, type, 0, comm, &request);
    await(&request);
}

static void add_to_first(MPI_Comm comm, double *values, int count)
{
    MPI_Request request;
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Ireduce(rank == 0 ? MPI_IN_PLACE : values, rank == 0 ? values : NULL, count, MPI_DOUBLE,
                MPI_SUM, 0, comm, &request);
    await(&request);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static MPI_Comm split(const rank_set *job, bool is_member)
{
    MPI_Comm comm = MPI_COMM_NULL;
    watchdog_arm(job->dog, NULL);
    MPI_Comm_split(job->comm, is_member ? 0 : MPI_UNDEFINED, job->rank, &comm);
    watchdog_disarm(job->dog);
    return comm;
}

/* Collective. The least number above `after` that any run offers, or 0. */
static int next_group(const rank_set *job, const walker_offer *offers, int count, int after)
{
    int64_t minus_next = INT64_MIN;
    for (const walker_offer *offer = offers; offer < offers + count; offer++) {
        minus_next =
            offer->group > after && -offer->group > minus_next ? -offer->group : minus_next;
    }
    ranks_max(job, &minus_next, 1, NULL);
    return minus_next == INT64_MIN ? 0 : (int)-minus_next;
}

static const walker_offer *find_offer(const walker_offer *offers, int count, int group)
{
    for (int i = 0; i < count; i++) {
        if (offers[i].group == group) {
            return &offers[i];
        }
    }
    return NULL;
}

bool walkers_join(walker_set *w, const rank_set *job, const rank_set *run,
                  const walker_offer *offers, int count, arena *pool, error *err)
{
    *w = (walker_set){.comm = MPI_COMM_NULL};
    for (int number = 0; (number = next_group(job, offers, count, number)) > 0;) {
        const walker_offer *own = find_offer(offers, count, number);
        int64_t signatures[] = {own ? own->signature : INT64_MIN,
                                own ? -own->signature : INT64_MIN};
        ranks_max(job, signatures, LENGTH(signatures), NULL);
        if (signatures[0] != -signatures[1]) {
            return error_set(err, STATUS_BAD_INPUT,
                             "the AWH biases with share-group %d must have the same settings, "
                             "temperature and time step in all directories",
                             number);
        }
        const int walkers = (int)ranks_sum(job, own && run->rank == 0);
        MPI_Comm comm = walkers > 1 ? split(job, own && run->rank == 0) : MPI_COMM_NULL;
        if (own && walkers > 1) {
            ARENA_APPEND(pool, w->groups, w->group_count) = (walker_group){number, walkers, comm};
        }
    }
    if (ranks_sum(job, w->group_count) > 0) {
        w->comm = split(job, w->group_count > 0 && run->rank == 0);
    }
    return true;
}

/* The meeting at which anyone has left is the last for all, so each is at the same number of them.
 */
void walkers_leave(walker_set *w)
{
    if (w->comm != MPI_COMM_NULL) {
        if (!w->is_deserted) {
            greet(w->comm, &(greeting){.has_left = true});
        }
        MPI_Comm_free(&w->comm);
    }
    for (int i = 0; i < w->group_count; i++) {
        if (w->groups[i].comm != MPI_COMM_NULL) {
            MPI_Comm_free(&w->groups[i].comm);
        }
    }
}

bool walkers_meet(walker_set *w, const rank_set *domains, walker_news *news, error *err)
{
    greeting words = {*news, false};
    if (domains->rank == 0) {
        greet(w->comm, &words);
    }
    if (domains->count > 1) {
        spread(domains->comm, &words, GREETING_SIZE, MPI_INT64_T);
    }
    *news = words.news;
    w->is_deserted = words.has_left;
    return !w->is_deserted ||
           error_set(err, STATUS_FAILED, "another run that shares AWH's bias has ended");
}

void walkers_add(const walker_group *group, const rank_set *domains, double *values, int count)
{
    if (domains->rank == 0) {
        add_to_first(group->comm, values, count);
        spread(group->comm, values, count, MPI_DOUBLE);
    }
    if (domains->count > 1) {
        spread(domains->comm, values, count, MPI_DOUBLE);
    }
}
