#include "parallel/ranks.h"

#include "base/clock.h"
#include "base/memory.h"

rank_set ranks_alone(void)
{
    return (rank_set){.comm = MPI_COMM_NULL, .count = 1};
}

rank_set ranks_those(const rank_set *all, bool is_member)
{
    if (all->count == 1) {
        return ranks_alone();
    }
    rank_set those = *all;
    those.count = 0;
    watchdog_arm(all->dog, NULL);
    MPI_Comm_split(all->comm, is_member ? 0 : MPI_UNDEFINED, all->rank, &those.comm);
    watchdog_disarm(all->dog);
    if (is_member) {
        MPI_Comm_rank(those.comm, &those.rank);
        MPI_Comm_size(those.comm, &those.count);
    }
    return those;
}

rank_set ranks_part(const rank_set *all, int parts)
{
    if (all->count == 1) {
        return ranks_alone();
    }
    rank_set part = *all;
    part.count = all->count / parts;
    part.rank = all->rank % part.count;
    watchdog_arm(all->dog, NULL);
    MPI_Comm_split(all->comm, all->rank / part.count, all->rank, &part.comm);
    watchdog_disarm(all->dog);
    return part;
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
        watchdog_arm(ranks->dog, err);
        MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks->comm);
        if (first != none) {
            MPI_Bcast(err, sizeof *err, MPI_BYTE, first % ranks->count, ranks->comm);
        }
        watchdog_disarm(ranks->dog);
    }
    return err->code == STATUS_OK;
}

void ranks_meet_at_leisure(const rank_set *ranks, void (*meanwhile)(void *), void *context)
{
    if (ranks->count > 1) {
        MPI_Request arrival;
        MPI_Ibarrier(ranks->comm, &arrival);
        for (int all_here = 0; !all_here; clock_sleep_ms(all_here ? 0 : 5)) {
            if (meanwhile) {
                meanwhile(context);
            }
            MPI_Test(&arrival, &all_here, MPI_STATUS_IGNORE);
        }
    }
}

void ranks_meet(const rank_set *ranks, bool is_idle)
{
    watchdog_arm(is_idle ? NULL : ranks->dog, NULL);
    ranks_meet_at_leisure(ranks, NULL, NULL);
    watchdog_disarm(ranks->dog);
}

static void reduce(const rank_set *ranks, int64_t *values, int count, MPI_Op how, const error *own)
{
    if (ranks->count > 1) {
        watchdog_arm(ranks->dog, own);
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, how, ranks->comm);
        watchdog_disarm(ranks->dog);
    }
}

void ranks_max(const rank_set *ranks, int64_t *values, int count, const error *own)
{
    reduce(ranks, values, count, MPI_MAX, own);
}

int64_t ranks_sum(const rank_set *ranks, int64_t value)
{
    reduce(ranks, &value, 1, MPI_SUM, NULL);
    return value;
}

void ranks_add_to_first(const rank_set *ranks, float *values, int count)
{
    if (ranks->count > 1) {
        const bool is_first = ranks->rank == 0;
        watchdog_arm(ranks->dog, NULL);
        MPI_Reduce(is_first ? MPI_IN_PLACE : values, is_first ? values : NULL, count, MPI_FLOAT,
                   MPI_SUM, 0, ranks->comm);
        watchdog_disarm(ranks->dog);
    }
}

static MPI_Datatype type_of_size(size_t size)
{
    MPI_Datatype item;
    MPI_Type_contiguous((int)size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    return item;
}

static int *starts_of(const int *counts, int n, arena *pool)
{
    int *starts = ARENA_NEW(pool, int, n + 1);
    for (int i = 0; i < n; i++) {
        starts[i + 1] = starts[i] + counts[i];
    }
    return starts;
}

void *ranks_all_to_all(const rank_set *ranks, const void *items, const int *counts,
                       size_t item_size, int *received)
{
    arena pool = {0};
    MPI_Datatype item = type_of_size(item_size);
    int *arriving = ARENA_NEW(&pool, int, ranks->count);
    watchdog_arm(ranks->dog, NULL);
    MPI_Alltoall(counts, 1, MPI_INT, arriving, 1, MPI_INT, ranks->comm);
    const int *places = starts_of(arriving, ranks->count, &pool);
    *received = places[ranks->count];
    void *own = memory_alloc((size_t)*received, item_size);
    MPI_Alltoallv(items, counts, starts_of(counts, ranks->count, &pool), item, own, arriving,
                  places, item, ranks->comm);
    watchdog_disarm(ranks->dog);
    MPI_Type_free(&item);
    arena_free(&pool);
    return own;
}

void ranks_gather(const rank_set *ranks, void *items, int count, size_t item_size)
{
    if (ranks->count > 1) {
        MPI_Datatype item = type_of_size(item_size);
        watchdog_arm(ranks->dog, NULL);
        MPI_Gather(ranks->rank == 0 ? MPI_IN_PLACE : items, count, item, items, count, item, 0,
                   ranks->comm);
        watchdog_disarm(ranks->dog);
        MPI_Type_free(&item);
    }
}

void ranks_broadcast(const rank_set *ranks, void *bytes, size_t size)
{
    const size_t piece = 1 << 30; /* MPI counts in an int */
    for (size_t at = 0; at < size && ranks->count > 1; at += piece) {
        watchdog_arm(ranks->dog, NULL);
        MPI_Bcast((char *)bytes + at, (int)(size - at < piece ? size - at : piece), MPI_BYTE, 0,
                  ranks->comm);
        watchdog_disarm(ranks->dog);
    }
}
