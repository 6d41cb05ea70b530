/* The three ways of driving a courier. */
#include "courier.h"

/* ---- mpi: the calling thread ---- */

static halo_status mpi_open(halo_exchange *exchange)
{
    return halo_courier_open(exchange, false);
}

/* Work that is enqueued after this runs on while the host is in MPI. */
static halo_status mpi_dispatch(halo_exchange *exchange, halo_direction direction, int stage,
                                halo_stream stream)
{
    const halo_space *space = exchange->context->space;
    if (space->mark) {
        return space->mark(&exchange->courier->marker, stream);
    }
    halo_round *round = halo_courier_round(exchange, direction, stage);
    for (int i = 0; i < round->parcel_count && !halo_has_timed_out(exchange->context->faults);
         i++) {
        halo_parcel_advance(exchange->courier, &round->parcels[i]);
    }
    return HALO_OK;
}

static halo_status mpi_collect(halo_exchange *exchange, halo_direction direction, int stage,
                               halo_stream stream)
{
    (void)stream;
    halo_courier *courier = exchange->courier;
    const halo_context *context = exchange->context;
    const halo_status status =
        courier->marker ? context->space->await_mark(courier->marker) : HALO_OK;
    while (status == HALO_OK &&
           !halo_round_advance(courier, halo_courier_round(exchange, direction, stage))) {
        halo_pause();
    }
    return halo_has_timed_out(context->faults) ? halo_context_check(context, NULL) : status;
}

const halo_carrier halo_mpi_carrier = {mpi_open, halo_courier_close, mpi_dispatch, mpi_collect};

/* ---- What the other two share ---- */

static halo_status open_with_thread(halo_exchange *exchange, bool kernels_wait,
                                    bool (*poll)(halo_courier *))
{
    const halo_status status = halo_courier_open(exchange, kernels_wait);
    if (status != HALO_OK || exchange->courier->parcel_count == 0) {
        return status;
    }
    exchange->courier->poll = poll;
    return halo_progress_add(exchange->courier);
}

static void close_with_thread(halo_exchange *exchange)
{
    halo_progress_remove(exchange->courier);
    halo_courier_close(exchange);
}

/* ---- mpi-stream: the progress thread, between two stream operations ----
 *
 * A graph fixes the values that those write and await, so the flags are reset and do not count. A
 * stream's wait has no deadline, so the thread ends it at its own. */

static bool stream_poll(halo_courier *courier)
{
    bool busy = false;
    for (halo_round *round = courier->rounds; round < courier->rounds + courier->round_count;
         round++) {
        if (round->parcel_count > 0 && __atomic_load_n(round->trigger, __ATOMIC_ACQUIRE)) {
            busy = true;
            if (halo_round_advance(courier, round)) {
                __atomic_store_n(round->trigger, 0, __ATOMIC_RELAXED);
                __atomic_store_n(round->done, 1, __ATOMIC_RELEASE);
            }
        }
    }
    return busy;
}

static halo_status stream_open(halo_exchange *exchange)
{
    return open_with_thread(exchange, false, stream_poll);
}

static halo_status stream_dispatch(halo_exchange *exchange, halo_direction direction, int stage,
                                   halo_stream stream)
{
    return exchange->context->space->raise(halo_courier_round(exchange, direction, stage)->trigger,
                                           stream);
}

static halo_status stream_collect(halo_exchange *exchange, halo_direction direction, int stage,
                                  halo_stream stream)
{
    return exchange->context->space->lower(halo_courier_round(exchange, direction, stage)->done,
                                           stream);
}

const halo_carrier halo_mpi_stream_carrier = {stream_open, close_with_thread, stream_dispatch,
                                              stream_collect};

/* ---- mpi-kernel: the progress thread, as the kernels' flags say ---- */

static bool kernel_poll(halo_courier *courier)
{
    const halo_faults *faults = courier->exchange->context->faults;
    bool busy = false;
    for (int i = 0; i < courier->parcel_count && !halo_has_timed_out(faults); i++) {
        busy |= halo_parcel_advance(courier, &courier->parcels[i]);
    }
    return busy;
}

static halo_status kernel_open(halo_exchange *exchange)
{
    return open_with_thread(exchange, true, kernel_poll);
}

const halo_carrier halo_mpi_kernel_carrier = {kernel_open, close_with_thread, NULL, NULL};
