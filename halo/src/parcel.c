/* Moves a courier's parcels. */
#include "courier.h"

static bool kernel_is_ready(const halo_parcel *parcel)
{
    const uint64_t *flags = parcel->sends ? parcel->signals : parcel->credit;
    /* From the last, which is the likeliest to be missing. */
    for (int i = parcel->sends ? parcel->signal_count : 1; i-- > 0;) {
        if (halo_flag_epoch(halo_flag_acquire(&flags[i])) != parcel->epoch + 1) {
            return false;
        }
    }
    return true;
}

/* A message ends with the last field of the last link's entries. */
static int message_bytes(const halo_exchange *exchange, const halo_parcel *parcel)
{
    const int count = parcel->sends ? halo_flag_count(parcel->signals[parcel->signal_count - 1])
                                    : parcel->last_capacity;
    return (int)(parcel->last_offset +
                 halo_packed_offset(exchange->field_count, exchange->entry_bytes, count));
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a later call completes the request
static void start(halo_courier *courier, halo_parcel *parcel, bool receipt)
{
    const int bytes = receipt ? 0 : message_bytes(courier->exchange, parcel);
    const int tag = 2 * parcel->tag + receipt;
    parcel->confirming = receipt;
    if (halo_parcel_request_sends(parcel)) {
        MPI_Isend(parcel->message, bytes, MPI_BYTE, parcel->end->peer, tag, courier->comm,
                  &parcel->request);
    } else {
        MPI_Irecv(parcel->message, bytes, MPI_BYTE, parcel->end->peer, tag, courier->comm,
                  &parcel->request);
    }
}

static void complete(const halo_courier *courier, halo_parcel *parcel)
{
    parcel->epoch++;
    if (parcel->sends) {
        halo_flag_release(parcel->credit, halo_flag_of(parcel->epoch + 1, 0));
    }
    /* The header may land before the entries do, so a running kernel must not poll that itself. */
    for (int k = 0; !parcel->sends && courier->kernels_wait && k < parcel->link_count; k++) {
        halo_flag_release(&parcel->signals[k], ((const uint64_t *)parcel->message)[k]);
    }
}

bool halo_parcel_advance(halo_courier *courier, halo_parcel *parcel)
{
    if (parcel->request == MPI_REQUEST_NULL) {
        const bool ready = kernel_is_ready(parcel);
        if (ready) {
            start(courier, parcel, false);
        }
        return ready;
    }
    int done = 0;
    MPI_Test(&parcel->request, &done, MPI_STATUS_IGNORE);
    if (done && courier->receipts && !parcel->confirming) {
        start(courier, parcel, true);
    } else if (done) {
        complete(courier, parcel);
    }
    return true;
}

bool halo_round_advance(halo_courier *courier, const halo_round *round)
{
    const halo_faults *faults = courier->exchange->context->faults;
    bool busy = false;
    for (int i = 0; i < round->parcel_count && !halo_has_timed_out(faults); i++) {
        busy |= halo_parcel_advance(courier, &round->parcels[i]);
    }
    return busy;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool halo_round_is_over(const halo_courier *courier, halo_round *round)
{
    for (int i = 0; i < round->parcel_count; i++) {
        const halo_parcel *parcel = &round->parcels[i];
        if (parcel->epoch == round->epoch) {
            return halo_is_overdue(courier->exchange->context->faults, parcel->end, &round->watch);
        }
    }
    round->epoch++;
    round->watch = (halo_stopwatch){0, 0};
    return true;
}
