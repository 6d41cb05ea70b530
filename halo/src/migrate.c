/* A migration is a fill, and three chores that close the gaps. */
#include "exchange.h"

halo_status halo_migration_open(halo_exchange *exchange)
{
    const halo_plan *plan = exchange->plan;
    int capacity[2] = {0, 0};
    for (const halo_link *link = plan->links; link < plan->links + plan->link_count; link++) {
        if (plan->pulses > 1 || (link->is_export && !link->is_rewritable && link->capacity > 0)) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT,
                             "a migration needs one pulse, and exports that have a capacity");
        }
        capacity[link->is_export] += link->capacity;
    }
    const halo_space *space = exchange->context->space;
    halo_chore *chore = &exchange->migration;
    *chore = (halo_chore){
        .items = capacity[capacity[1] > capacity[0]],
        .room = plan->first_ghost,
        .rank = exchange->context->rank,
        .marks = space->alloc((size_t)plan->first_ghost * sizeof *chore->marks),
        .holes = space->alloc((size_t)capacity[1] * sizeof *chore->holes),
        .tally = space->alloc(sizeof *chore->tally),
    };
    return halo_allocated(chore->marks && chore->holes && chore->tally);
}

void halo_migration_close(halo_exchange *exchange)
{
    const halo_space *space = exchange->context->space;
    space->release(exchange->migration.marks);
    space->release(exchange->migration.holes);
    space->release(exchange->migration.tally);
}

halo_status halo_migrate(halo_exchange *exchange, int *count, halo_stream stream)
{
    const halo_space *space = exchange->context->space;
    if (!space->reaches(count)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the count is not in the context's kind of memory");
    }
    halo_status status = halo_exchange_whole(exchange, HALO_MIGRATE, stream);
    /* A list that was too long has been cut, and the rest of its entries stay. */
    status = status == HALO_ERROR_LIST ? HALO_OK : status;
    halo_chore chore = exchange->migration;
    chore.count = count;
    for (chore.kind = CHORE_LEAVE; chore.kind <= CHORE_RECOUNT && status == HALO_OK; chore.kind++) {
        chore.items = chore.kind == CHORE_RECOUNT ? 1 : chore.items;
        status = space->chore(&exchange->ways[FILL].course, &chore, stream);
    }
    return halo_exchange_outcome(exchange, status);
}
