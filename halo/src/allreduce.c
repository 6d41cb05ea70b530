/* An all-reduce is a fill that brings every rank's row to every rank, and a local operation that
 * combines them. Row 0 is the rank's own, and row 1 + r the copy of rank r's. */
#include "exchange.h"

#include <stdlib.h>

struct halo_allreduce {
    halo_plan *plan;
    halo_field *rows;
    halo_exchange *exchange;
    halo_local_op op;
};

/* Collective. */
static halo_status make_plan(halo_context *context, halo_plan **plan)
{
    const int ranks = context->ranks;
    halo_export *exports = calloc((size_t)ranks, sizeof *exports);
    halo_import *imports = calloc((size_t)ranks, sizeof *imports);
    halo_status status = halo_agree(context->comm, halo_allocated(exports && imports));
    for (int rank = 0; status == HALO_OK && rank < ranks; rank++) {
        exports[rank] = (halo_export){.rank = rank, .entries = {.count = 1}};
        imports[rank] = (halo_import){.rank = rank, .ghosts = {.count = 1, .first = 1 + rank}};
    }
    if (status == HALO_OK) {
        const halo_pattern pattern = {1 + ranks, ranks, ranks, exports, imports};
        status = halo_plan_create(context, &pattern, plan);
    }
    free(exports);
    free(imports);
    return status;
}

halo_status halo_allreduce_create(halo_context *context, int count, halo_type type,
                                  halo_combination combination, halo_allreduce **allreduce)
{
    halo_allreduce *made = calloc(1, sizeof *made);
    const int64_t shared[] = {count, type, combination};
    halo_status status =
        halo_same_everywhere(context->comm, shared, 3, "the all-reduce's arguments");
    if (count < 1 || count > HALO_MOST_ALLREDUCE_COUNT || halo_type_bytes(type) <= 1 ||
        (unsigned)combination > HALO_MAX) {
        status = HALO_FAIL(HALO_ERROR_ARGUMENT,
                           "an all-reduce takes the sum, minimum or maximum of 1 to %d numbers",
                           HALO_MOST_ALLREDUCE_COUNT);
    }
    status = halo_agree(context->comm, status == HALO_OK ? halo_allocated(made) : status);
    status = status == HALO_OK ? make_plan(context, &made->plan) : status;
    if (status == HALO_OK) {
        const halo_array rows = {.entries = 1 + (size_t)context->ranks,
                                 .entry_bytes = (size_t)count * halo_type_bytes(type),
                                 .type = type};
        made->op =
            (halo_local_op){.kind = LOCAL_OP_COMBINE, .items = count, .combination = combination};
        status = halo_field_create(context, &rows, &made->rows);
    }
    if (status == HALO_OK) {
        status = halo_exchange_create(made->plan, 1, &made->rows, HALO_FILL, &made->exchange);
    }
    *allreduce = status == HALO_OK ? made : NULL;
    if (status != HALO_OK) {
        halo_allreduce_destroy(made);
    }
    return status;
}

void halo_allreduce_destroy(halo_allreduce *allreduce)
{
    if (allreduce) {
        halo_exchange_destroy(allreduce->exchange);
        halo_field_destroy(allreduce->rows);
        halo_plan_destroy(allreduce->plan);
        free(allreduce);
    }
}

void *halo_allreduce_data(const halo_allreduce *allreduce)
{
    return halo_field_data(allreduce->rows);
}

halo_status halo_allreduce_run(halo_allreduce *allreduce, halo_stream stream)
{
    halo_exchange *exchange = allreduce->exchange;
    halo_status status = halo_exchange_whole(exchange, HALO_FILL, stream);
    if (status == HALO_OK) {
        status = exchange->context->space->local_op(&exchange->schedules[FILL].device,
                                                    &allreduce->op, stream);
    }
    return halo_exchange_outcome(exchange, status);
}
