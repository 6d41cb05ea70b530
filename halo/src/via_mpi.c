#include "via_mpi.h"

#include "channel_setup.h"
#include "progress.h"

/* ---- mpi: the calling thread ---- */

/* No kernel of its waits for a peer, which would hold up the others on a time-sliced GPU. */
halo_verdict halo_mpi_judge(const halo_job_info *all)
{
    return all->concurrent ? (halo_verdict){false, NULL}
                           : (halo_verdict){true, "ranks share a GPU without MPS"};
}

static halo_status mpi_open(halo_exchange *exchange)
{
    return halo_channel_open(exchange, false);
}

/* Work that is enqueued after this runs on while the host is in MPI. */
static halo_status mpi_dispatch(halo_exchange *exchange, halo_direction direction, int stage,
                                halo_stream stream)
{
    const halo_space *space = exchange->context->space;
    if (space->mark) {
        return space->mark(&halo_channel_of(exchange)->marker, stream);
    }
    halo_batch_advance(halo_channel_of(exchange), halo_channel_batch(exchange, direction, stage));
    return HALO_OK;
}

static halo_status mpi_collect(halo_exchange *exchange, halo_direction direction, int stage,
                               halo_stream stream)
{
    (void)stream;
    halo_mpi_channel *channel = halo_channel_of(exchange);
    halo_batch *batch = halo_channel_batch(exchange, direction, stage);
    const halo_context *context = exchange->context;
    const halo_status status =
        channel->marker ? context->space->await_mark(channel->marker) : HALO_OK;
    while (status == HALO_OK &&
           (halo_batch_advance(channel, batch), !halo_batch_is_over(channel, batch))) {
        halo_pause();
    }
    return halo_has_timed_out(context->faults) ? halo_context_check(context, NULL) : status;
}

const halo_transport_ops halo_mpi_ops = {mpi_open, halo_channel_close, mpi_dispatch, mpi_collect};

/* ---- The other two: the progress thread, which the flags of the packing kernel trigger ---- */

static halo_status open_with_thread(halo_exchange *exchange, bool kernels_wait)
{
    const halo_status status = halo_channel_open(exchange, kernels_wait);
    return status != HALO_OK || halo_channel_of(exchange)->message_count == 0
               ? status
               : halo_progress_add(halo_channel_of(exchange));
}

static void close_with_thread(halo_exchange *exchange)
{
    halo_progress_remove(halo_channel_of(exchange));
    halo_channel_close(exchange);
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
    const bool by_kernel = context->sharers > 1 &&
                           !context->rank_infos[context->rank].time_sliced &&
                           !(context->switches & HALO_SWITCH_WAIT_VALUE);
    return context->space->pass(halo_channel_batch(exchange, direction, stage)->gate, by_kernel,
                                stream);
}

const halo_transport_ops halo_mpi_stream_ops = {stream_open, close_with_thread, NULL,
                                                stream_collect};

static halo_status kernel_open(halo_exchange *exchange)
{
    return open_with_thread(exchange, true);
}

const halo_transport_ops halo_mpi_kernel_ops = {kernel_open, close_with_thread, NULL, NULL};
