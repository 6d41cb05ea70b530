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
    halo_round_advance(exchange->courier, halo_courier_round(exchange, direction, stage));
    return HALO_OK;
}

static halo_status mpi_collect(halo_exchange *exchange, halo_direction direction, int stage,
                               halo_stream stream)
{
    (void)stream;
    halo_courier *courier = exchange->courier;
    halo_round *round = halo_courier_round(exchange, direction, stage);
    const halo_context *context = exchange->context;
    const halo_status status =
        courier->marker ? context->space->await_mark(courier->marker) : HALO_OK;
    while (status == HALO_OK &&
           (halo_round_advance(courier, round), !halo_round_is_over(courier, round))) {
        halo_pause();
    }
    return halo_has_timed_out(context->faults) ? halo_context_check(context, NULL) : status;
}

const halo_carrier halo_mpi_carrier = {mpi_open, halo_courier_close, mpi_dispatch, mpi_collect};

/* ---- The other two: the progress thread, which the flags of the packing kernel trigger ---- */

static halo_status open_with_thread(halo_exchange *exchange, bool kernels_wait)
{
    const halo_status status = halo_courier_open(exchange, kernels_wait);
    return status != HALO_OK || exchange->courier->parcel_count == 0
               ? status
               : halo_progress_add(exchange->courier);
}

static void close_with_thread(halo_exchange *exchange)
{
    halo_progress_remove(exchange->courier);
    halo_courier_close(exchange);
}

/* A stream's wait has no deadline, so the thread ends it at its own. */
bool halo_courier_poll(halo_courier *courier)
{
    bool busy = false;
    for (halo_round *round = courier->rounds; round < courier->rounds + courier->round_count;
         round++) {
        busy |= halo_round_advance(courier, round);
        if (round->gate && __atomic_load_n(&round->gate->waiting, __ATOMIC_ACQUIRE) &&
            halo_round_is_over(courier, round)) {
            __atomic_store_n(&round->gate->waiting, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&round->gate->open, 1, __ATOMIC_RELEASE);
        }
    }
    return busy;
}

static halo_status stream_open(halo_exchange *exchange)
{
    return open_with_thread(exchange, false);
}

/* Stream operations hold no multiprocessor, but under MPS each takes tens of microseconds. */
static halo_status stream_collect(halo_exchange *exchange, halo_direction direction, int stage,
                                  halo_stream stream)
{
    const halo_context *context = exchange->context;
    const bool by_kernel = context->sharers > 1 && !context->sites[context->rank].time_sliced &&
                           !(context->switches & HALO_SWITCH_WAIT_VALUE);
    return context->space->pass(halo_courier_round(exchange, direction, stage)->gate, by_kernel,
                                stream);
}

const halo_carrier halo_mpi_stream_carrier = {stream_open, close_with_thread, NULL, stream_collect};

static halo_status kernel_open(halo_exchange *exchange)
{
    return open_with_thread(exchange, true);
}

const halo_carrier halo_mpi_kernel_carrier = {kernel_open, close_with_thread, NULL, NULL};
