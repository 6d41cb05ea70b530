/* Moves a channel's messages. */
#include "channel.h"

static bool kernel_is_ready(const halo_mpi_message *message)
{
    const uint64_t *flags = message->sends ? message->signals : message->credit;
    /* From the last, which is the likeliest to be missing. */
    for (int i = message->sends ? message->signal_count : 1; i-- > 0;) {
        if (halo_flag_epoch(halo_flag_acquire(&flags[i])) != message->epoch + 1) {
            return false;
        }
    }
    return true;
}

/* A message ends with the last field of the last link's entries. */
static int message_bytes(const halo_exchange *exchange, const halo_mpi_message *message)
{
    const int count = message->sends ? halo_flag_count(message->signals[message->signal_count - 1])
                                     : message->last_capacity;
    return (int)(message->last_offset +
                 halo_packed_offset(exchange->field_count, exchange->entry_bytes, count));
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a later call completes the request
static void start(halo_mpi_channel *channel, halo_mpi_message *message, bool receipt)
{
    const int bytes = receipt ? 0 : message_bytes(channel->exchange, message);
    const int tag = 2 * message->tag + receipt;
    message->confirming = receipt;
    if (halo_message_request_sends(message)) {
        MPI_Isend(message->buffer, bytes, MPI_BYTE, message->end->peer, tag, channel->comm,
                  &message->request);
    } else {
        MPI_Irecv(message->buffer, bytes, MPI_BYTE, message->end->peer, tag, channel->comm,
                  &message->request);
    }
}

static void complete(const halo_mpi_channel *channel, halo_mpi_message *message)
{
    message->epoch++;
    if (message->sends) {
        halo_flag_release(message->credit, halo_flag_of(message->epoch + 1, 0));
    }
    /* The header may land before the entries do, so a running kernel must not poll that itself. */
    for (int k = 0; !message->sends && channel->kernels_wait && k < message->link_count; k++) {
        halo_flag_release(&message->signals[k], ((const uint64_t *)message->buffer)[k]);
    }
}

bool halo_message_advance(halo_mpi_channel *channel, halo_mpi_message *message)
{
    if (message->request == MPI_REQUEST_NULL) {
        const bool ready = kernel_is_ready(message);
        if (ready) {
            start(channel, message, false);
        }
        return ready;
    }
    int done = 0;
    MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
    if (done && channel->receipts && !message->confirming) {
        start(channel, message, true);
    } else if (done) {
        complete(channel, message);
    }
    return true;
}

bool halo_batch_advance(halo_mpi_channel *channel, const halo_batch *batch)
{
    const halo_faults *faults = channel->exchange->context->faults;
    bool busy = false;
    for (int i = 0; i < batch->message_count && !halo_has_timed_out(faults); i++) {
        busy |= halo_message_advance(channel, &batch->messages[i]);
    }
    return busy;
}

/* A stream's wait has no deadline, so the thread ends it at its own. */
bool halo_channel_poll(halo_mpi_channel *channel)
{
    bool busy = false;
    for (halo_batch *batch = channel->batches; batch < channel->batches + channel->batch_count;
         batch++) {
        busy |= halo_batch_advance(channel, batch);
        if (batch->gate && __atomic_load_n(&batch->gate->waiting, __ATOMIC_ACQUIRE) &&
            halo_batch_is_over(channel, batch)) {
            __atomic_store_n(&batch->gate->waiting, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&batch->gate->open, 1, __ATOMIC_RELEASE);
        }
    }
    return busy;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool halo_batch_is_over(const halo_mpi_channel *channel, halo_batch *batch)
{
    for (int i = 0; i < batch->message_count; i++) {
        const halo_mpi_message *message = &batch->messages[i];
        if (message->epoch == batch->epoch) {
            return halo_is_overdue(channel->exchange->context->faults, message->end, &batch->watch);
        }
    }
    batch->epoch++;
    batch->watch = (halo_stopwatch){0, 0};
    return true;
}
