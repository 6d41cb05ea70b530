#include "run/ranks.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

rank_set ranks_alone(void)
{
    return (rank_set){MPI_COMM_NULL, 0, 1};
}

rank_set ranks_of(MPI_Comm comm)
{
    rank_set ranks = {comm, 0, 0};
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_rank(comm, &ranks.rank);
        MPI_Comm_size(comm, &ranks.count);
    }
    return ranks;
}

rank_set ranks_first(const rank_set *all, int count)
{
    if (all->count == 1) {
        return ranks_alone();
    }
    MPI_Comm comm;
    MPI_Comm_split(all->comm, all->rank < count ? 0 : MPI_UNDEFINED, all->rank, &comm);
    return ranks_of(comm);
}

void ranks_free(rank_set *ranks)
{
    if (ranks->comm != MPI_COMM_NULL) {
        MPI_Comm_free(&ranks->comm);
    }
}

bool ranks_agree(const rank_set *ranks, error *err)
{
    if (ranks->count > 1) {
        const int none = 2 * ranks->count;
        int first = err->code == STATUS_OK ? none : ranks->rank + err->blames_peer * ranks->count;
        MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks->comm);
        if (first != none) {
            MPI_Bcast(err, sizeof *err, MPI_BYTE, first % ranks->count, ranks->comm);
        }
    }
    return err->code == STATUS_OK;
}

bool ranks_agree_patiently(const rank_set *ranks, error *err)
{
    if (ranks->count > 1) {
        MPI_Request arrival;
        MPI_Ibarrier(ranks->comm, &arrival);
        for (int all_here = 0; !all_here; clock_sleep_ms(all_here ? 0 : 5)) {
            MPI_Test(&arrival, &all_here, MPI_STATUS_IGNORE);
        }
    }
    return ranks_agree(ranks, err);
}

void ranks_max(const rank_set *ranks, int64_t *values, int count)
{
    if (ranks->count > 1) {
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, ranks->comm);
    }
}

int64_t ranks_sum(const rank_set *ranks, int64_t value)
{
    if (ranks->count > 1) {
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, ranks->comm);
    }
    return value;
}

void *ranks_gather(const rank_set *ranks, void *items, int count, size_t item_size)
{
    if (ranks->count == 1) {
        return items;
    }
    void *all =
        ranks->rank == 0 ? memory_alloc((size_t)count * (size_t)ranks->count, item_size) : NULL;
    MPI_Datatype item;
    MPI_Type_contiguous((int)item_size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Gather(items, count, item, all, count, item, 0, ranks->comm);
    MPI_Type_free(&item);
    free(items);
    return all;
}
