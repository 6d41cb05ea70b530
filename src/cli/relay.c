#include "cli/relay.h"

#include "base/clock.h"

#include <string.h>

static const double seconds_between_sums = 0.05;

void relay_open(relay *r, run_set *set)
{
    *r = (relay){ranks_those(set->job, set->ranks.rank == 0), .mpi_lock = &set->mpi_lock,
                 .size =
                     sizeof(set_tally) + (set->roster ? (size_t)set->count * sizeof(run_news) : 0)};
    r->sums = relay_new_tally(r, set);
}

set_tally *relay_new_tally(const relay *r, run_set *set)
{
    return (set_tally *)ARENA_NEW(&set->pool, double, r->size / sizeof(double));
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request
void relay_poll(relay *r, const set_tally *own, set_tally *all)
{
    if (r->firsts.count <= 1) {
        memcpy(all, own, r->size);
        return;
    }
    pthread_mutex_lock(r->mpi_lock);
    if (!r->is_under_way && clock_seconds() >= r->next_start) {
        memcpy(r->sums, own, r->size);
        MPI_Iallreduce(MPI_IN_PLACE, r->sums, (int)(r->size / sizeof(double)), MPI_DOUBLE, MPI_SUM,
                       r->firsts.comm, &r->request);
        r->is_under_way = true;
        r->next_start = clock_seconds() + seconds_between_sums;
    }
    int is_done = 0;
    if (r->is_under_way) {
        MPI_Test(&r->request, &is_done, MPI_STATUS_IGNORE);
    }
    pthread_mutex_unlock(r->mpi_lock);
    if (is_done) {
        r->is_under_way = false;
        memcpy(all, r->sums, r->size);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void relay_close(relay *r)
{
    ranks_free(&r->firsts);
}
