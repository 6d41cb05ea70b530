/* Carries an exchange's messages through MPI. The three MPI transports differ only in who drives
 * it, and when. Nothing here calls CUDA, except that opening and closing allocate.
 *
 * A parcel is one MPI message: all links to or from one peer in one stage. It has a header with the
 * signal of each link, and then their packed entries. To the kernels, the courier is the other end
 * of those links: it takes their credits and signals, and posts its own.
 *
 * MPI may call a send complete while its end still waits for the sender's next MPI call. A rank
 * that goes on to wait for a direct store makes no such call, and the store may depend on that very
 * message. So where transports are mixed, a parcel is complete only with an empty receipt from its
 * receiver, and its sender stays in MPI until then. */
#ifndef HALO_COURIER_H
#define HALO_COURIER_H

#include "exchange.h"

typedef struct {
    const halo_end *end; /* of its first link */
    int tag;
    bool sends;
    int link_count, signal_count;
    uint64_t *credit, *signals; /* in staging memory */
    char *message;
    size_t last_offset; /* of the last link's entries */
    int last_capacity;
    uint32_t epoch; /* the last that is complete */
    MPI_Request request;
    bool confirming; /* the request is the receipt's */
} halo_parcel;

/* The parcels of one stage in one direction. */
typedef struct {
    halo_parcel *parcels;
    int parcel_count;
    uint32_t epoch;
    halo_stopwatch watch;
    halo_gate *gate; /* for mpi-stream */
} halo_round;

typedef struct halo_courier {
    halo_exchange *exchange;
    MPI_Comm comm;
    bool kernels_wait; /* for its flags; otherwise the stream does */
    bool receipts;
    halo_parcel *parcels;
    int parcel_count;
    halo_round *rounds; /* for each direction, for each stage */
    int round_count;
    char *flags, *messages;
    void *marker;              /* for mpi */
    struct halo_courier *next; /* in the progress thread's list */
} halo_courier;

static inline bool halo_parcel_request_sends(const halo_parcel *parcel)
{
    return parcel->sends != parcel->confirming;
}

/* As a carrier's open and close. */
halo_status halo_courier_open(halo_exchange *exchange, bool kernels_wait);
void halo_courier_close(halo_exchange *exchange);

static inline halo_round *halo_courier_round(const halo_exchange *exchange,
                                             halo_direction direction, int stage)
{
    return &exchange->courier->rounds[(int)direction * exchange->plan->pulses + stage];
}

/* Starts the parcel if the kernel is ready for that, or completes it if MPI is. Never waits.
 * Returns whether it was or is under way. */
bool halo_parcel_advance(halo_courier *courier, halo_parcel *parcel);

/* The same for a round's parcels, unless the rank has timed out. */
bool halo_round_advance(halo_courier *courier, const halo_round *round);

/* For whoever waits for a round. Returns true once for each exchange, when all its parcels are
 * complete or a peer is overdue. */
bool halo_round_is_over(const halo_courier *courier, halo_round *round);

/* The progress thread's work. Returns whether anything is under way. */
bool halo_courier_poll(halo_courier *courier);

/* The progress thread polls these couriers, and exists while there is one. */
halo_status halo_progress_add(halo_courier *courier);
void halo_progress_remove(halo_courier *courier);

#endif
