/* Creates and destroys exchanges. */
#include "exchange.h"
#include "migrate.h"
#include "scheduler.h"
#include "wiring.h"

#include <stdlib.h>

static halo_status check_fields(const halo_plan *plan, int count, halo_field *const *fields,
                                int operations)
{
    if (count < 1 || count > HALO_MOST_FIELDS) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "an exchange has 1 to %d fields, not %d",
                         HALO_MOST_FIELDS, count);
    }
    if (operations < HALO_FILL || operations >= 2 * HALO_MIGRATE) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "%d is no sum of operations", operations);
    }
    for (int i = 0; i < count; i++) {
        const halo_field *field = fields[i];
        if (!field || field->context != plan->context) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "field %d is not of the plan's context", i);
        }
        if (field->entries < plan->entries) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "field %d has %d entries, and the plan %d", i,
                             field->entries, plan->entries);
        }
        if (operations & HALO_REDUCE && field->column.type == HALO_BYTES) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "field %d needs a type to be reduced", i);
        }
        for (int other = 0; other < i; other++) {
            if (fields[other] == field) {
                return HALO_FAIL(HALO_ERROR_ARGUMENT, "fields %d and %d are the same", other, i);
            }
        }
    }
    return HALO_OK;
}

/* Collective. */
static halo_status compare_arguments(const halo_exchange *exchange)
{
    int64_t shared[2 + HALO_MOST_FIELDS] = {exchange->operations, exchange->plan->serial};
    for (int i = 0; i < exchange->field_count; i++) {
        shared[2 + i] = exchange->fields[i]->serial;
    }
    MPI_Comm comm = exchange->context->comm;
    return halo_agree(comm, halo_same_everywhere(comm, shared, 2 + HALO_MOST_FIELDS,
                                                 "the exchange's plan, fields or operations"));
}

static halo_status start(halo_exchange *exchange, halo_field *const *fields)
{
    const halo_plan *plan = exchange->plan;
    for (int i = 0; i < exchange->field_count; i++) {
        exchange->fields[i] = fields[i];
        exchange->entry_bytes += fields[i]->column.entry_bytes;
    }
    for (int i = 0; i < plan->link_count; i++) {
        if (halo_link_bytes(exchange, &plan->links[i]) > INT32_MAX) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT,
                             "a message between here and rank %d has over 2 GiB",
                             plan->links[i].peer);
        }
    }
    exchange->direction_count = exchange->operations & HALO_REDUCE ? 2 : 1;
    for (halo_host_schedule *host = exchange->schedules;
         host < exchange->schedules + exchange->direction_count; host++) {
        host->wires = calloc((size_t)plan->link_count + 1, sizeof *host->wires);
        if (!host->wires) {
            return halo_allocated(false);
        }
    }
    return exchange->operations & HALO_MIGRATE ? halo_migration_open(exchange) : HALO_OK;
}

/* Collective. */
static halo_status connect(halo_exchange *exchange)
{
    halo_schedules_divide(exchange);
    const halo_transport_type *unmapped = exchange->context->choice.unmapped;
    exchange->ops = unmapped ? unmapped->ops : NULL;
    halo_status status = halo_wire_windows(exchange);
    if (status != HALO_OK) {
        return status;
    }
    status = exchange->ops ? exchange->ops->open(exchange) : HALO_OK;
    for (int direction = 0; direction < exchange->direction_count && status == HALO_OK;
         direction++) {
        status = halo_schedule_build(exchange, (halo_direction)direction);
    }
    return halo_agree(exchange->context->comm, status);
}

static void release(halo_exchange *exchange)
{
    if (exchange->ops_data) {
        exchange->ops->close(exchange);
    }
    halo_migration_close(exchange);
    for (int direction = 0; direction < exchange->direction_count; direction++) {
        exchange->context->space->release(exchange->schedules[direction].tables);
        free(exchange->schedules[direction].wires);
    }
    free(exchange);
}

halo_status halo_exchange_create(halo_plan *plan, int field_count, halo_field *const *fields,
                                 int operations, halo_exchange **exchange)
{
    *exchange = NULL;
    halo_exchange *made = calloc(1, sizeof *made);
    if (!made) {
        return halo_agree(plan->context->comm, halo_allocated(false));
    }
    made->plan = plan;
    made->context = plan->context;
    made->field_count = field_count;
    made->operations = operations;
    halo_status status = check_fields(plan, field_count, fields, operations);
    status = halo_agree(plan->context->comm, status == HALO_OK ? start(made, fields) : status);
    status = status == HALO_OK ? compare_arguments(made) : status;
    status = status == HALO_OK ? connect(made) : status;
    if (status == HALO_OK) {
        *exchange = made;
    } else {
        halo_exchange_destroy(made);
    }
    return status;
}

void halo_exchange_destroy(halo_exchange *exchange)
{
    if (exchange) {
        /* This waits for all ranks, while the transport can still finish its last sends. */
        halo_window_close(exchange->context, &exchange->window);
        release(exchange);
    }
}
