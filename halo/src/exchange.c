/* Fills and reduces: which tasks each call launches, and where the transport's ops come in. */
#include "exchange.h"

halo_status halo_exchange_outcome(const halo_exchange *exchange, halo_status status)
{
    const bool only_enqueued = exchange->context->space->finish != NULL;
    return status != HALO_OK || only_enqueued ? status
                                              : halo_context_check(exchange->context, NULL);
}

static halo_status launch(const halo_exchange *exchange, const halo_host_schedule *host,
                          halo_task_range range, halo_stream stream)
{
    const halo_context *context = exchange->context;
    if (range.first_task == range.end_task && !range.opens) {
        return HALO_OK;
    }
    return host->puts ? context->choice.unmapped->run(context, &host->device, range, stream)
                      : context->space->run(&host->device, range, stream);
}

static halo_task_range range_of(const halo_host_schedule *host, int first_step, int end_step)
{
    return (halo_task_range){host->first_task[first_step], host->first_task[end_step],
                             first_step == 0, false};
}

/* One launch, unless the transport's ops have to act in between. */
static halo_status run_steps(halo_exchange *exchange, int first, int end, halo_stream stream)
{
    const halo_direction direction = exchange->direction;
    const halo_host_schedule *host = &exchange->schedules[direction];
    halo_status status = HALO_OK;
    for (int step = first; step < end && status == HALO_OK; step++) {
        if (!host->ops_act[step / 2]) {
            continue;
        }
        if (step % 2 == 0) {
            status = launch(exchange, host, range_of(host, first, step + 1), stream);
            first = step + 1;
            if (status == HALO_OK && exchange->ops->dispatch) {
                status = exchange->ops->dispatch(exchange, direction, step / 2, stream);
            }
        } else if (exchange->phase != PHASE_RELAYED) {
            status = exchange->ops->collect(exchange, direction, step / 2, stream);
        }
    }
    return status == HALO_OK && first < end
               ? launch(exchange, host, range_of(host, first, end), stream)
               : status;
}

static halo_status check_operation(const halo_exchange *exchange, halo_operation operation)
{
    if (!(exchange->operations & (int)operation)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the exchange was not created for this operation");
    }
    return HALO_OK;
}

static halo_direction direction_of(halo_operation operation)
{
    return operation == HALO_REDUCE ? REDUCE : FILL;
}

halo_status halo_exchange_admit(const halo_exchange *exchange, halo_operation operation,
                                halo_stream stream)
{
    const halo_space *space = exchange->context->space;
    halo_status status = check_operation(exchange, operation);
    if (status == HALO_OK && exchange->phase == PHASE_BEGUN) {
        status = HALO_FAIL(HALO_ERROR_ARGUMENT, "the exchange has been begun, and not yet ended");
    }
    if (status == HALO_OK && !halo_context_can_capture(exchange->context) && space->is_capturing &&
        space->is_capturing(stream)) {
        status = HALO_FAIL(HALO_ERROR_UNAVAILABLE, "a graph cannot capture the transport %s",
                           exchange->context->choice.unmapped->name);
    }
    return status;
}

static halo_status open_exchange(halo_exchange *exchange, halo_operation operation,
                                 halo_stream stream)
{
    const halo_status status = halo_exchange_admit(exchange, operation, stream);
    if (status == HALO_OK) {
        exchange->phase = PHASE_BEGUN;
        exchange->direction = direction_of(operation);
    }
    return status;
}

static halo_status begin(halo_exchange *exchange, halo_operation operation, halo_stream stream)
{
    const halo_status status = open_exchange(exchange, operation, stream);
    return status != HALO_OK ? status
                             : halo_exchange_outcome(exchange, run_steps(exchange, 0, 1, stream));
}

static halo_status finish(halo_exchange *exchange, int first_step, halo_stream stream)
{
    const halo_status status = run_steps(exchange, first_step, 2 * exchange->plan->pulses, stream);
    exchange->phase = PHASE_IDLE;
    return status;
}

static halo_status end(halo_exchange *exchange, halo_operation operation, halo_stream stream)
{
    if (exchange->phase == PHASE_IDLE || exchange->direction != direction_of(operation)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the operation to be ended has not been begun");
    }
    return halo_exchange_outcome(exchange, finish(exchange, 1, stream));
}

halo_status halo_exchange_whole(halo_exchange *exchange, halo_operation operation,
                                halo_stream stream)
{
    const halo_status status = open_exchange(exchange, operation, stream);
    return status != HALO_OK ? status : finish(exchange, 0, stream);
}

halo_status halo_fill(halo_exchange *exchange, halo_stream stream)
{
    return halo_exchange_outcome(exchange, halo_exchange_whole(exchange, HALO_FILL, stream));
}

halo_status halo_fill_begin(halo_exchange *exchange, halo_stream stream)
{
    return begin(exchange, HALO_FILL, stream);
}

halo_status halo_fill_end(halo_exchange *exchange, halo_stream stream)
{
    return end(exchange, HALO_FILL, stream);
}

halo_status halo_reduce(halo_exchange *exchange, halo_stream stream)
{
    return halo_exchange_outcome(exchange, halo_exchange_whole(exchange, HALO_REDUCE, stream));
}

halo_status halo_reduce_begin(halo_exchange *exchange, halo_stream stream)
{
    return begin(exchange, HALO_REDUCE, stream);
}

halo_status halo_reduce_end(halo_exchange *exchange, halo_stream stream)
{
    return end(exchange, HALO_REDUCE, stream);
}

static halo_status check_port(const halo_exchange *exchange, halo_operation operation)
{
    if ((operation != HALO_FILL && operation != HALO_REDUCE) || exchange->plan->pulses > 1) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "a kernel can take part only in a fill or a reduce of one pulse");
    }
    return check_operation(exchange, operation);
}

halo_status halo_exchange_port(halo_exchange *exchange, halo_operation operation,
                               const halo_port **port)
{
    const halo_status status = check_port(exchange, operation);
    *port = status == HALO_OK ? exchange->schedules[direction_of(operation)].port : NULL;
    return status;
}

halo_status halo_relay(halo_exchange *exchange, halo_operation operation, halo_stream stream)
{
    const halo_direction direction = direction_of(operation);
    const bool kernel_sent = exchange->phase != PHASE_BEGUN || exchange->direction != direction;
    halo_status status = check_port(exchange, operation);
    status = status == HALO_OK && kernel_sent ? open_exchange(exchange, operation, stream) : status;
    if (status != HALO_OK) {
        return status;
    }
    const halo_host_schedule *host = &exchange->schedules[direction];
    if (host->puts) {
        halo_task_range range = range_of(host, kernel_sent ? 0 : 1, 2);
        range.relays = true;
        status = launch(exchange, host, range, stream);
    }
    if (host->ops_act[0] && kernel_sent && exchange->ops->dispatch) {
        status = exchange->ops->dispatch(exchange, direction, 0, stream);
    }
    if (host->ops_act[0] && status == HALO_OK) {
        status = exchange->ops->collect(exchange, direction, 0, stream);
    }
    exchange->phase = PHASE_RELAYED;
    return halo_exchange_outcome(exchange, status);
}
