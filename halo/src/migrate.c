#include "migrate.h"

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
    halo_local_op *op = &exchange->migration;
    *op = (halo_local_op){
        .items = capacity[capacity[1] > capacity[0]],
        .room = plan->first_ghost,
        .rank = exchange->context->rank,
        .marks = space->alloc((size_t)plan->first_ghost * sizeof *op->marks),
        .holes = space->alloc((size_t)capacity[1] * sizeof *op->holes),
        .tally = space->alloc(sizeof *op->tally),
    };
    return halo_allocated(op->marks && op->holes && op->tally);
}

void halo_migration_close(halo_exchange *exchange)
{
    const halo_space *space = exchange->context->space;
    space->release(exchange->migration.marks);
    space->release(exchange->migration.holes);
    space->release(exchange->migration.tally);
}

static halo_status run_local_ops(const halo_exchange *exchange, local_op_kind first,
                                 local_op_kind last, halo_stream stream)
{
    halo_status status = HALO_OK;
    for (local_op_kind kind = first; kind <= last && status == HALO_OK; kind++) {
        halo_local_op op = exchange->migration;
        op.kind = kind;
        op.items = kind == LOCAL_OP_VETO || kind == LOCAL_OP_RECOUNT ? 1 : op.items;
        status = exchange->context->space->local_op(&exchange->schedules[FILL].device, &op, stream);
    }
    return status;
}

halo_status halo_migrate(halo_exchange *exchange, int *count, halo_stream stream)
{
    if (!exchange->context->space->can_access(count)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the count is not in the context's kind of memory");
    }
    halo_status status = halo_exchange_admit(exchange, HALO_MIGRATE, stream);
    exchange->migration.count = count;
    status =
        status == HALO_OK ? run_local_ops(exchange, LOCAL_OP_MARK, LOCAL_OP_VETO, stream) : status;
    status = status == HALO_OK ? halo_exchange_whole(exchange, HALO_MIGRATE, stream) : status;
    status = status == HALO_OK ? run_local_ops(exchange, LOCAL_OP_LEAVE, LOCAL_OP_RECOUNT, stream)
                               : status;
    return halo_exchange_outcome(exchange, status);
}
